"""Reads a page as a person sees it: its visible text, links, screenshot, named controls and what they allow."""

from contextlib import suppress
from functools import reduce
from random import SystemRandom
from typing import Any

from playwright.async_api import Error, Locator, Page

from threadcrew.domain.builds.contracts import Act

_SCREENS_KEPT = 3
_ROLES: dict[str, tuple[Any, ...]] = {
    "click": ("button", "link", "tab", "menuitem", "checkbox", "radio", "switch", "option"),
    "fill": ("textbox", "searchbox", "spinbutton", "combobox", "slider"),
}

# An editable field's value is left out: a check would find there what it has typed itself.
_VISIBLE_TEXT = """() => {
    const read = (node, isShown) => {
        if (node.nodeType === Node.TEXT_NODE) return isShown ? node.data : "";
        if (node.nodeType !== Node.ELEMENT_NODE || node.isContentEditable) return "";
        const {display, visibility} = getComputedStyle(node);
        if (display !== "contents" && !node.checkVisibility({opacityProperty: true})) return "";
        isShown = visibility === "visible";
        if (node.matches("input, textarea, select, br")) {
            const isOutput = node.matches("[readonly], :disabled, [type=submit], [type=button]");
            return ` ${isShown && isOutput && node.value || ""} `;
        }
        const slotted = node.assignedNodes?.() ?? [];
        const children = node.matches("details:not([open])") ? node.querySelectorAll(":scope > summary")
            : slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
        const text = [...children].map(child => read(child, isShown)).join("");
        return display === "inline" ? text : ` ${text} `;
    };
    return read(document.documentElement, true).replace(/\\s+/g, " ").slice(0, 1e6);
}"""

# A fragment matters only as a route: one that names no place in this page, or that begins as a path does.
_LINKS = """links => links.flatMap(link => {
    try {
        const url = new URL(link.getAttribute("href"), document.baseURI), name = decodeURIComponent(url.hash.slice(1));
        const isHere = url.href.split("#")[0] === location.href.split("#")[0];
        const isRoute = /^[!/]/.test(name) || (isHere && name && !document.getElementById(name));
        return [isRoute ? url.href : url.href.split("#")[0]];
    } catch {
        return [];
    }
})"""

# Text and pictures go, and every box stays where it is. A constructed sheet passes any content security policy.
_WITHOUT_CONTENT = """() => {
    const sheet = new CSSStyleSheet(), marked = [], roots = [document];
    sheet.replaceSync(`
        *, ::before, ::after { -webkit-text-fill-color: transparent !important; text-shadow: none !important }
        img, canvas, video { object-position: -99999px -99999px !important }
        svg *, input, textarea, select, embed, object { visibility: hidden !important }
        [data-threadcrew-picture] { background-image: none !important }`);
    for (const root of roots) {
        for (const element of root.querySelectorAll("*")) {
            const {backgroundImage, backgroundClip} = getComputedStyle(element);
            if (backgroundImage.includes("url(") || backgroundClip === "text") marked.push(element);
            if (element.shadowRoot) roots.push(element.shadowRoot);
        }
    }
    marked.forEach(element => element.toggleAttribute("data-threadcrew-picture", true));
    roots.forEach(root => root.adoptedStyleSheets.push(sheet));
    return () => {
        marked.forEach(element => element.removeAttribute("data-threadcrew-picture"));
        roots.forEach(root => root.adoptedStyleSheets = root.adoptedStyleSheets.filter(each => each !== sheet));
    };
}"""
# The browser steps a copy of the field, so min, max, step and pattern hold. In plain text the last digits change.
_OTHER_VALUES = """(field, typed) => {
    if (field.matches("select")) {
        const options = [...field.options].filter(each => each.value && !each.matches(":disabled, [hidden]"));
        const chosen = options.findIndex(each => [each.value, each.label].includes(typed));
        const names = options.map(each => options[chosen]?.label === typed ? each.label : each.value);
        return chosen < 0 ? [[], []] : [names.slice(chosen + 1), names.slice(0, chosen)];
    }
    const moved = steps => {
        const copy = field.matches("input") ? field.cloneNode() : document.createElement("input");
        copy.value = typed;
        try {
            copy.stepUp(steps);
        } catch {
            copy.value = typed.replace(/\\d+(?=\\D*$)/, digits => {
                const other = String(BigInt(digits) + BigInt(steps)).padStart(digits.length, "0");
                return other.length === digits.length && !other.includes("-") ? other : digits;
            });
        }
        const isAllowed = copy.value && copy.value !== typed && copy.validity.valid;
        return isAllowed && !(Number(typed) >= 0 && Number(copy.value) <= 0) ? [copy.value] : [];
    };
    return [1, -1].map(direction => [1, 2, 3, 4, 5, 6, 7].flatMap(steps => moved(direction * steps)));
}"""


async def screenshot(page: Page) -> bytes:
    size = page.viewport_size
    assert size
    # A phone lays out a page that has no viewport tag 980 pixels wide.
    width = min(await page.evaluate("innerWidth"), size["width"] * _SCREENS_KEPT)
    return await page.screenshot(
        full_page=True,
        clip={"x": 0, "y": 0, "width": width, "height": size["height"] * _SCREENS_KEPT},
        animations="disabled",
    )


async def is_blank(page: Page, shown: bytes) -> bool:
    """Whether the page looks the same without its text and pictures.

    Screenshots also catch content that is covered, white on white or never drawn, which the DOM does not show.
    """
    undoings = [await frame.evaluate_handle(_WITHOUT_CONTENT) for frame in page.frames]
    try:
        return await screenshot(page) == shown
    finally:
        for undo in undoings:
            await undo.evaluate("undo => undo()")


async def text(page: Page) -> str:
    texts = []
    for frame in page.frames:
        with suppress(Error):  # the page is navigating
            if frame is page.main_frame or await (await frame.frame_element()).is_visible():
                texts.append(str(await frame.evaluate(_VISIBLE_TEXT)))
    return " ".join(" ".join(texts).split())


async def links(page: Page) -> list[str]:
    """Return the page's links, including hidden ones such as those of a closed menu."""
    found: list[str] = []
    for frame in page.frames:
        with suppress(Error):  # the page is navigating
            found += map(str, await frame.locator("a[href], area[href]").evaluate_all(_LINKS))
    return found


async def scroll_to(page: Page, words: str) -> None:
    """Scroll to some text, since a page may fade a part in only when it comes into view."""
    with suppress(Error):
        await page.get_by_text(words).evaluate_all("found => found[0]?.scrollIntoView()")


async def element_for(page: Page, act: Act) -> Locator | None:
    """Find the element to act on. An exact name wins over a partial one, and a control over plain text."""
    for exact in (True, False):
        controls = reduce(Locator.or_, [page.get_by_role(role, name=act.on, exact=exact) for role in _ROLES[act.do]])
        named = page.get_by_label(act.on, exact=exact).or_(page.get_by_placeholder(act.on, exact=exact))
        others = [page.get_by_text(act.on, exact=exact)] if act.do == "click" else []
        for candidates in (controls, named, *others):
            if await (visible := candidates.filter(visible=True)).count():
                return visible.first
    return None


async def other_values(field: Locator, typed: str) -> list[str]:
    """Pick two other values that a field allows: one on each side of `typed` if it can, as a script may set a limit.

    The later of the two comes first, so that a count that rises on the page cannot match both.
    """
    above, below = await field.evaluate(_OTHER_VALUES, typed)
    random = SystemRandom()
    if above and below:
        return [random.choice(above), random.choice(below)]
    values = above or below
    return sorted(random.sample(values, min(2, len(values))), key=values.index, reverse=True)
