"""Writes the demo's clean room: a retailer's purchases, and a brand's campaign with a holdout."""

from pathlib import Path

from hushroom._demo.invention import write_tables

FOLDER = "campaign"

_ROOMS = """\
rooms:
  campaign:
    operator: retailer              # who runs this machine
    parties:
      retailer:
        tables:
          purchases:
            path: purchases.parquet
            match: {column: email, kind: email}
            key: order_id
            columns:
              amount: {use: [aggregate]}
      brand:
        tables:
          audience: {path: audience.parquet, match: {column: id, kind: email, hashed: sha256}}
          exposures: {path: exposures.parquet, match: {column: id, kind: email, hashed: sha256}}
    templates:
      lift:
        ready: lift
        using: {audience: audience, arm: arm, holdout: holdout, conversions: purchases, time: day}
      sales_by_region:
        sql: |
          SELECT region, COUNT(DISTINCT person) AS buyers, SUM(amount) AS sales
          FROM purchases
          WHERE day BETWEEN :start AND :until AND person IN (SELECT person FROM exposures)
          GROUP BY ROLLUP (region) ORDER BY region
        parameters: {start: date, until: date}
    policy:
      min_cohort: 100
"""

# Those who saw the campaign, which ran in March, are a quarter more likely to buy that month.
_TABLES = """
CREATE TABLE people AS
SELECT range AS n, 'shopper' || range || '@example.com' AS email,
       CASE WHEN draw(range, 'island') < 0.004 THEN 'islands'
       ELSE pick(['south', 'north', 'west', 'east'], draw(range, 'region') ** 1.3) END AS region,
       pick(['18-29', '30-44', '45-59', '60+'], draw(range, 'age')) AS age_band,
       CASE WHEN range >= 8000 THEN pick(['holdout', 'exposed', 'exposed'], draw(range, 'arm'))
       END AS arm
FROM range(30000);

CREATE TABLE audience AS SELECT sha256(email) AS id, arm, age_band FROM people WHERE n >= 8000;

CREATE TABLE exposures AS
SELECT sha256(email) AS id, DATE '2026-03-01' + CAST(20 * draw(n * 9 + k, 'day') AS INTEGER) AS day,
       pick(['video', 'social', 'search'], draw(n * 9 + k, 'channel') ** 1.5) AS channel
FROM people, range(7) AS views(k) WHERE arm = 'exposed' AND k <= 7 * draw(n, 'views') ** 2;

CREATE TABLE purchases AS
SELECT m AS order_id, upper(email[1]) || email[2:] AS email, region,
       make_date(2026, month, 1 + CAST(floor(28 * draw(m, 'day')) AS INTEGER)) AS day,
       pick(['groceries', 'home', 'garden'], draw(m, 'category') ** 1.5) AS category,
       CAST(4 - 25 * ln(draw(m, 'amount')) AS DECIMAL(10,2)) AS amount
FROM (SELECT *, (n * 13 + month) * 2 + k AS m
      FROM people, range(1, 13) AS months(month), range(2) AS visits(k))
WHERE n < 26000
  AND draw(m, 'buys') < CASE WHEN month = 3 AND arm = 'exposed' THEN 0.075 ELSE 0.06 END;
"""


def rooms_section(prefix: str = "") -> str:
    """For a workspace file, with `prefix` before each path."""
    return _ROOMS.replace("path: ", f"path: {prefix}")


def write_tables_to(folder: Path) -> None:
    files = {name: f"{name}.parquet" for name in ("purchases", "audience", "exposures")}
    write_tables(_TABLES, files, folder)


def write_room(folder: Path) -> None:
    (folder / FOLDER).mkdir()
    text = f"version: 1\n{rooms_section()}"
    (folder / FOLDER / "hushroom.yaml").write_text(text, encoding="utf-8")
    write_tables_to(folder / FOLDER)
