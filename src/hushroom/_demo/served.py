"""Writes the demo for the server: the retailer and the room together, with a user in each role."""

from pathlib import Path

from hushroom._demo import campaign, retailer
from hushroom._workspace.rooms.room import Room
from hushroom._workspace.workspace import Workspace

_POLICY = """\
      prior: 0.001                  # how likely an outsider thinks it that someone is a customer
      officer: officer              # approves any loosening of this policy
      allotments:
        analyst: {epsilon: 2.5}
        supplier: {epsilon: 1}
"""
_GARDEN = "product_id IN (SELECT product_id FROM products WHERE category = 'garden')"
_ASKED = [
    ("analyst", "SELECT region, COUNT(*) AS customers FROM customers GROUP BY region", 0.1),
    ("analyst", "SELECT AVG(amount) AS basket FROM orders", 0.25),
]
_PUBLISHED = "SELECT year(ordered_at) AS year, COUNT(*) AS orders FROM orders GROUP BY year"


def write_served(folder: Path) -> list[tuple[str, str]]:
    """Gives what each user is, and their token. The brand has yet to approve the room."""
    retailer.write_workspace(folder)
    campaign.write_tables_to(folder / "data")
    file = folder / "hushroom.yaml"
    text = file.read_text(encoding="utf-8") + _POLICY + campaign.rooms_section("data/")
    file.write_text(text, encoding="utf-8")
    with Workspace(folder) as workspace:
        add = workspace.users.add
        users = {
            "analyst": add("analyst", role="analyst", datasets="loyalty"),
            "analyst at a supplier, who sees only garden products": add(
                "supplier",
                role="analyst",
                datasets="loyalty",
                rows=[f"orders: {_GARDEN}", "products: category = 'garden'"],
            ),
            **{
                role: add(role, role=role, everything=True)
                for role in ("steward", "officer", "auditor")
            },
            **{
                f"party: {p}": add(p, role="party", rooms="campaign") for p in ("brand", "retailer")
            },
        }
        for name, sql, epsilon in _ASKED:
            workspace.query(sql, epsilon=epsilon, analyst=name)
        workspace.publish(_PUBLISHED, name="orders by year", to=["analyst"], epsilon=0.25)
        Room(workspace._context, "campaign", "retailer").approve(party="retailer")
    return [(what, user["token"]) for what, user in users.items()]
