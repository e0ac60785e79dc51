// The navigation, and the page that the address names.

import { announce, fill, h } from "../lib/dom.js";
import { capital } from "../lib/format.js";
import { closeDialogs } from "../ui/dialog.js";
import { field, select } from "../ui/forms.js";
import { button, empty, link, notice } from "../ui/parts.js";
import { loading, Task } from "../ui/work.js";
import { brand } from "./door.js";
import { homeOf, pagesFor } from "./pages.js";
import { currentPlace, place } from "./places.js";

export class Shell {
  #main = h("main.page.stack", { id: "main", tabindex: -1 });
  #links = new Map();
  #menu = h("div.menu", { id: "menu" });
  #toggle = button(
    "Menu",
    () => this.#openMenu(!this.#menu.classList.contains("open")),
    ".slim.menu-button",
    { "aria-controls": "menu" },
  );

  constructor({ me, granted, drafts, signOut }) {
    Object.assign(this, { me, granted, drafts, pages: pagesFor(me.role, granted) });
    this.chosen = { dataset: granted.datasets[0], room: granted.rooms[0] };
    const skip = (event) => {
      event.preventDefault();
      this.#main.focus();
    };
    fill(this.#menu, this.#navigation(), this.#account(signOut));
    const side = h("header.side", h("div", h("div.row.apart", brand(), this.#toggle), this.#menu));
    fill(
      document.getElementById("app"),
      h("a.skip", { href: "#main", onclick: skip }, "Skip to the content"),
      h("div.shell", side, this.#main),
    );
  }

  /** Draws the page at the address. `news` says what has just been done. */
  show({ first = false, news } = {}) {
    const { page: name, query } = currentPlace();
    const page = this.#find(name);
    for (const kind of ["dataset", "room"]) {
      if (this.granted[`${kind}s`].includes(query[kind])) this.chosen[kind] = query[kind];
    }
    // Going back must return to the same dataset or room, whichever was chosen since.
    if (page.scope)
      history.replaceState(
        null,
        "",
        place(page.name, { ...query, [page.scope]: this.chosen[page.scope] }),
      );
    for (const [each, anchor] of this.#links) {
      if (each === (page.under ?? page.name)) anchor.setAttribute("aria-current", "page");
      else anchor.removeAttribute("aria-current");
    }
    closeDialogs();
    this.#openMenu(false);
    document.title = `${page.title} · Hushroom`;
    const heading = h("h1", { tabindex: -1 }, page.title);
    const parent = this.pages.find((each) => each.name === page.under);
    const lead = parent
      ? h("a", { href: place(parent.name) }, `Back to ${parent.title.toLowerCase()}`)
      : page.lead;
    const context = this.#context(query, heading);
    fill(
      this.#main,
      h("header", h("div", heading, lead && h("p", lead)), page.scope && this.#scope(page)),
      news && notice("good", null, news),
      loading(() => page.draw(context)),
    );
    scrollTo(0, 0);
    if (!first) heading.focus();
    if (news) announce(news);
  }

  #find(name) {
    if (!this.pages.length) {
      const text = `You are signed in as ${this.me.name}, but no dataset or room is granted to you yet. Ask the steward for a grant.`;
      return {
        title: "Welcome",
        draw: () =>
          empty(
            "Nothing is granted to you",
            text,
            button("Check again", () => location.reload()),
          ),
      };
    }
    const home = homeOf(this.me.role, this.pages);
    const draw = () =>
      empty(
        "There is no such page for you",
        "The address is wrong, or the page is for another role.",
        link(`Go to ${home.title}`, place(home.name)),
      );
    return name
      ? (this.pages.find((each) => each.name === name) ?? { title: "Not found", draw })
      : home;
  }

  /** What a page is given. `refresh` draws it again, unless the user has left it. */
  #context(query, heading) {
    const { me, granted, drafts, chosen } = this;
    return {
      me,
      granted,
      drafts,
      query,
      ...chosen,
      party: me.parties[chosen.room] ?? null,
      is: (roles) => roles.includes(me.role),
      refresh: (news) => heading.isConnected && this.show({ news }),
    };
  }

  #scope({ name, under, scope }) {
    const names = this.granted[`${scope}s`];
    if (names.length === 1 || under)
      return h("div.scope", h("span.quiet", `${capital(scope)} `), h("strong", this.chosen[scope]));
    const onchange = ({ target }) => {
      history.pushState(null, "", place(name, { [scope]: target.value }));
      this.show();
      this.#main.querySelector("header select").focus();
    };
    return field(capital(scope), select(names, this.chosen[scope], { onchange }));
  }

  #navigation() {
    const listed = this.pages.filter((each) => !each.under);
    for (const { name, title } of listed)
      this.#links.set(name, h("a", { href: place(name) }, title));
    const section = (title) => {
      const items = listed
        .filter((each) => each.section === title)
        .map((each) => h("li", this.#links.get(each.name)));
      return h(
        "div",
        h("p", { "aria-hidden": "true" }, title),
        h("ul", { "aria-label": title }, items),
      );
    };
    return h(
      "nav.stack",
      { "aria-label": "Pages" },
      [...new Set(listed.map((each) => each.section))].map(section),
    );
  }

  #account(signOut) {
    const task = new Task();
    const who = h("div", h("strong", this.me.name), h("p.small", capital(this.me.role)));
    const leave = task.guards(button("Sign out", () => task.run("Signing out", signOut), ".slim"));
    return h("div.account.stack.close", h("div.row.apart", who, leave), task.element);
  }

  #openMenu(open) {
    this.#menu.classList.toggle("open", open);
    this.#toggle.setAttribute("aria-expanded", String(open));
  }
}
