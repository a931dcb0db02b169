import base64
import random

from playwright.sync_api import expect

from tests.browser.pages import button, call, composer, enter, group, messages, say, serious_findings, texts
from threadcrew.domain.files.file import MAX_FILE_BYTES

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
SCRIPT = "<script>localStorage.ran = 1</script>"
SVG = f'<svg xmlns="http://www.w3.org/2000/svg">{SCRIPT}</svg>'

HAND_OVER = """(target, {how, name, type, content}) => {
    const files = new DataTransfer();
    files.items.add(new File([content], name, {type}));
    const event = new Event(how, {bubbles: true, cancelable: true});
    target.dispatchEvent(Object.assign(event, {[how === "drop" ? "dataTransfer" : "clipboardData"]: files}));
}"""


def pick(page, *files):
    page.locator(".composer [type=file]").set_input_files(list(files))


def send_when_uploaded(page, count):
    expect(page.locator(".tray .file:not(:has(progress), .failed)")).to_have_count(count)
    button(page, "Send").click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_bytes()


def test_an_upload_shows_its_progress_is_tried_again_and_arrives_whole_and_an_image_previews(visit, tmp_path):
    ada, content, held = visit("Ada"), random.Random(7).randbytes(300_000), []
    enter(ada, room := group(ada))
    asked = []
    ada.on("request", lambda request: asked.append(request.url))
    with (huge := tmp_path / "huge.bin").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    ada.locator(".composer [type=file]").evaluate("input => input.onclick = () => !(window.asked = true)")
    button(ada, "Attach files").click()
    assert ada.evaluate("window.asked")
    pick(ada, huge)
    expect(ada.locator(".toast")).to_have_text("huge.bin is over the limit of 100 MB.")
    assert [url for url in asked if "uploads" in url] == []

    ada.route("**/transfers/*", lambda route: held.append(route))
    with ada.expect_request("**/transfers/*"):
        pick(ada, {"name": "数据.bin", "mimeType": "application/octet-stream", "buffer": content})
    expect(ada.get_by_role("progressbar", name="数据.bin")).to_be_visible()
    composer(ada).press("Enter")
    expect(ada.get_by_text("has not been uploaded yet")).to_be_visible()
    held[0].abort()
    ada.unroute_all()
    pick(ada, {"name": "dot.png", "mimeType": "image/png", "buffer": PIXEL})
    send_when_uploaded(ada, 2)

    expect(enter(ada, room).get_by_role("img", name="dot.png")).to_have_js_property("naturalWidth", 1)
    assert (downloaded(ada, "数据.bin"), serious_findings(ada)) == (content, [])
    button(ada, "dot.png").click()
    assert downloaded(ada, "Download") == PIXEL
    ada.keyboard.press("Escape")
    address = ada.get_by_role("link", name="数据.bin").evaluate("link => link.href")
    rest = ada.request.get(address, headers={"Range": "bytes=200000-"})
    assert (rest.status, rest.body()) == (206, content[200_000:])


def test_an_upload_goes_on_where_it_broke_off_files_keep_their_order_and_a_reload_names_its_file(visit):
    ada, content, parts = visit("Ada"), random.Random(7).randbytes(5 * 2**20), []
    enter(ada, room := group(ada))

    def lose_the_second_part(route):
        parts.append(route)
        (route.abort if len(parts) == 2 else route.continue_)()

    ada.route("**/transfers/*", lose_the_second_part)
    pick(ada, {"name": "large.bin", "mimeType": "application/octet-stream", "buffer": content})
    expect(ada.locator(".tray .failed")).to_be_visible()
    pick(ada, {"name": "small.txt", "mimeType": "text/plain", "buffer": b"small"})
    send_when_uploaded(ada, 2)
    expect(messages(ada).locator(".file bdi")).to_have_text(["large.bin", "small.txt"])
    assert (downloaded(ada, "large.bin") == content, len(parts)) == (True, 4)

    address = ada.get_by_role("link", name="small.txt").get_attribute("href")
    ada.route("**/uploads", lambda route: route.abort())
    pick(ada, {"name": "late.txt", "mimeType": "text/plain", "buffer": b"late"})
    expect(ada.locator(".tray .failed")).to_be_visible()
    ada.reload()
    expect(ada.locator(".tray")).to_have_text("late.txtNot uploaded. Pick it again.")

    call(ada, "DELETE", f"/rooms/{room}/messages/1")
    ada.goto(address)
    expect(ada.get_by_text("It has been deleted or recalled")).to_be_visible()


def test_an_unfinished_upload_does_not_keep_another_tab_from_sending(browsers):
    ada = browsers.sign_in(browsers.open(), "Ada")
    enter(ada, room := group(ada))
    ada.route("**/uploads", lambda route: route.abort())
    pick(ada, {"name": "late.txt", "mimeType": "text/plain", "buffer": b"late"})
    expect(ada.locator(".tray .failed")).to_be_visible()

    other_tab = enter(ada.context.new_page(), room)
    say(other_tab, "From the other tab")
    expect(other_tab.locator(".tray")).to_have_count(0)
    expect(texts(other_tab)).to_have_text(["From the other tab"])


def test_dropped_or_pasted_html_and_svg_never_run_whatever_they_are_called(visit):
    ada = visit("Ada")
    enter(ada, group(ada))
    for how, name, media_type, content in (
        ("drop", '"><img src=x onerror=alert(1)>page.html', "text/html", SCRIPT),
        ("paste", "drawing.svg", "image/svg+xml", SVG),
        ("drop", "../../disguised.png", "image/png", SVG),
    ):
        composer(ada).evaluate(HAND_OVER, {"how": how, "name": name, "type": media_type, "content": content})
    send_when_uploaded(ada, 3)
    expect(messages(ada).locator("a.file")).to_have_count(3)
    expect(messages(ada).locator("img")).to_have_count(0)
    saved = [downloaded(ada, name).decode() for name in ("page.html", "drawing.svg", "disguised.png")]
    assert (saved, ada.evaluate("localStorage.ran")) == ([SCRIPT, SVG, SVG], None)
