"""One user's browser tab, driven by what a person would see in it."""

from playwright.sync_api import expect

_WATCH_POLICY = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`Content Security Policy: ${event.violatedDirective}`))"""


class Tab:
    """`faults` gathers script errors, breaches of the CSP and requests to any other origin."""

    def __init__(self, context, url):
        self.context, self.url, self.faults = context, url, []
        context.add_init_script(_WATCH_POLICY)
        self.page = page = context.new_page()
        self.main, self.dialog = page.locator("main"), page.get_by_role("dialog")
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._hear)
        page.on("request", self._see)

    def _hear(self, message):
        # The browser reports every refusal by the server in this way.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _see(self, request):
        if not request.url.removeprefix("blob:").startswith(f"{self.url}/"):
            self.faults.append(f"a request to {request.url}")

    def settle(self):
        expect(self.page.locator("h1")).to_be_visible()
        expect(self.page.locator(".busy")).to_have_count(0)

    def go(self, title):
        if (menu := self.page.get_by_role("button", name="Menu")).is_visible():
            menu.click()
        self.page.get_by_role("navigation").get_by_role("link", name=title, exact=True).click()
        expect(self.page.locator("h1")).to_have_text(title)
        self.settle()

    def pages(self):
        return self.page.locator("nav a").all_text_contents()

    def button(self, name):
        return self.main.get_by_role("button", name=name)

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def open(self, name):
        self.main.get_by_role("link", name=name).first.click()

    def confirm(self, name):
        self.dialog.get_by_role("button", name=name, exact=True).click()

    def shows(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text)

    def estimate(self, sql):
        self.field("SQL").fill(sql)
        self.button("Estimate cost").click()

    def ask(self, sql):
        self.estimate(sql)
        self.button("Spend").click()
        expect(self.main.get_by_role("heading", name="Answer", exact=True)).to_be_visible()

    def rows(self, label="Rows of the answer"):
        lines = self.main.get_by_role("region", name=label).locator("tbody tr")
        expect(lines.first).to_be_visible()
        return [line.locator("td").all_text_contents() for line in lines.all()]

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value.path().read_bytes()
