"""The chat in Chromium: as a page, and as a widget on another site, behind nginx."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect, sync_playwright

from segue import Assistant, Passage
from segue.documents import ReadOptions, read_paths
from segue.operating.settings import Settings
from segue.server.audiences import Audience

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}

ATTACK = "<img src=x onerror=alert(1)><script>alert(2)</script>"
COMMANDS = f"cd /opt/widget\nrm -rf build\nmake install PREFIX={'/long' * 20}"
INDENTED = "    " + COMMANDS.replace("\n", "\n    ")
FIRMWARE = f"""Build the firmware *carefully*, as [the guide](../guide/) says, in 2 ** 3 steps.
It takes 1~2 or 3~4 minutes with `{"--option" * 9}`.

{INDENTED}

Or in one go:
{INDENTED}

The options are:
| Option | Meaning |
|---|---|
| `-j` | jobs at once |

![A diagram](https://pictures.example/a.png) [Run](javascript:alert(3)) {ATTACK}"""
STEPS = ["To recycle the packaging, flatten the box.", "Peel off the tape.", "Use the blue bin."]

CHAT = {"name": "Kettle help", "color": "#f5c518", "welcome": "Ask about **kettles**."}
CHAT |= {"contact_url": "mailto:help@example.com", "contact_label": "Write to us"}
REFUSAL = "Our manuals do not say."

HOST_PAGE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>Shop</title><link rel="stylesheet" href="/site.css"><script src="/site.js"></script>
<h1>Shop</h1><a href="/next.html">Next</a><p class="question">The site's own</p>
<div id="help"></div><script src="{server}/widget.js" {attributes} async></script></html>"""
HOST_STYLE = """html { font-size: 4px; }
* { color: red !important; letter-spacing: 9px !important; }
button, dialog, segue-chat { display: none !important; }
h1, a { font-size: 16px; } #help { height: 500px; }"""
HOST_SCRIPT = """
addEventListener("keydown", (event) => event.key === "s" && event.preventDefault());
addEventListener("securitypolicyviolation", (event) => alert(event.violatedDirective));"""
NGINX = """daemon off; master_process off; pid pid; events {{}}
http {{
    types {{ text/html html; text/css css; text/javascript js; }}
    access_log off; client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{site}; listen 127.0.0.1:{stranger}; root .;
        add_header Content-Security-Policy "default-src 'none'; style-src 'self'; img-src 'self';
            script-src 'self' {origin}; connect-src {origin}; require-trusted-types-for 'script'";
    }}
    server {{
        listen 127.0.0.1:{proxy};
        location /help/ {{
            proxy_pass {server}/;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        }}
    }}
}}"""

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    advice = "They need a browser. Install Chromium, and put `chromium` on the PATH."
    if not (chromium := shutil.which("chromium")):
        pytest.skip(advice)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(
                executable_path=chromium,
                args=QUIET,
                ignore_default_args=["--disable-back-forward-cache"],
            )
        except Error as error:  # Ubuntu's `chromium` may be a stub that only asks for a snap
            pytest.skip(f"{advice} This one did not start: {error.message.splitlines()[0]}")
        yield browser


@pytest.fixture(scope="module")
def ports():
    listeners = {
        name: socket.create_server(("127.0.0.1", 0)) for name in ("site", "stranger", "proxy")
    }
    found = {name: listener.getsockname()[1] for name, listener in listeners.items()}
    for listener in listeners.values():
        listener.close()
    return found


@pytest.fixture(scope="module")
def server(serving, handbook, ports):
    """Anonymous visitors see all but the payroll."""
    site = f"http://127.0.0.1:{ports['site']}"
    url = f"{site}/next.html#building"
    passages = [
        *read_paths([handbook], ReadOptions.of()).passages,
        Passage("f", FIRMWARE, "Building the firmware", ("Firmware",), file="f.md", url=url),
        *(Passage(text, text, "Recycling", ("Packaging",), file="box.md") for text in STEPS),
        Passage("safety", "Mind the sharp staples.", "Safety", ("Packaging",), file="box.md"),
        Passage(
            "p",
            "Bread crumbs can catch fire.",
            "Crumbs",
            file="a.pdf",
            page=3,
            url=f"{site}/a.pdf#page=3",
        ),
    ]
    passages = [replace(passage, metadata={"audience": "public"}) for passage in passages]
    passages += [Passage("pay", "Salaries are paid on the 25th.", "Payday", ("Payroll",))]
    audiences = (Audience(where={"audience": "public"}), Audience("staff", "sésame"))
    settings = Settings(chat=CHAT)
    bot = Assistant.from_passages(passages, model="fast", refusal=REFUSAL)
    with serving(bot, audiences=audiences, settings=settings, origins=(site,)) as http:
        yield http


@pytest.fixture(scope="module")
def nginx(server, ports):
    """The addresses of a site with the widget, of a copy that is not allowed, and of the proxy."""
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("They need nginx. Install it, as with `apt-get install nginx`.")
    urls = SimpleNamespace(**{name: f"http://127.0.0.1:{port}" for name, port in ports.items()})
    config = NGINX.format(server=server.base_url, origin=urls.proxy, **ports)
    files = {"site.css": HOST_STYLE, "site.js": HOST_SCRIPT, "nginx.conf": " ".join(config.split())}
    for name, attributes in {"index": "", "next": "", "inline": 'data-target="#help"'}.items():
        files[f"{name}.html"] = HOST_PAGE.format(server=f"{urls.proxy}/help", attributes=attributes)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "log"]) as process:
            while process.poll() is None:
                with suppress(httpx.ConnectError):
                    httpx.get(urls.site, trust_env=False)
                    break
                time.sleep(0.02)
            yield urls
            process.terminate()


@pytest.fixture
def visit(browser, server):
    """Opens a page, which must raise no error, show no alert and load nothing from elsewhere."""
    pages, troubles = [], []

    def visit(url=server.base_url, **device):
        pages.append(page := browser.new_page(**device))
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or troubles.append(r))
        page.goto(str(url))
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert troubles == []


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def box(page):
    return page.get_by_label("Your question")


def type_in(page, question):
    box(page).fill(question)
    page.keyboard.press("Enter")


def say(page, question):
    turn = page.locator("article").nth(page.locator("article").count())
    type_in(page, question)
    expect(turn.locator(".reply[aria-busy=false] > .prose")).to_be_visible()
    return turn


def stall(page):
    """Holds back requests for replies, as a server that hangs would."""
    page.route("**/completions", lambda route: None)


def assert_accessible(page):
    options = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]}
    results = Axe().run(page, options=options | {"resultTypes": ["violations"]})
    assert not results.violations_count, results.generate_report()


def test_a_conversation_by_keyboard_alone(visit):
    page = visit()
    expect(page).to_have_title("Kettle help")
    expect(box(page)).to_be_focused()
    expect(say(page, "How long is the warranty on the Kettle Mini?")).to_contain_text("one year")
    expect(say(page, "How much does it weigh?")).to_contain_text("420 g")
    expect(page.get_by_text("New topic")).to_have_count(0)
    turn = say(page, "Which payment methods do you accept?")
    expect(turn.get_by_text("New topic")).to_be_visible()

    for _ in range(turn.locator("button:visible").count()):
        page.keyboard.press("Shift+Tab")
    page.keyboard.press("Shift+Tab")
    expect(turn.locator("summary")).to_be_focused()
    expect(turn.locator("summary")).to_contain_text("orders.csv, row")
    page.keyboard.press("Enter")
    expect(turn.locator("details")).to_be_in_viewport(ratio=0.99)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("Do you ship abroad?")
    page.keyboard.press("Escape")
    expect(button(turn, "Read the document")).to_be_focused()


def test_the_empty_chat_offers_what_is_answered_and_a_new_one_can_be_undone(visit):
    page = visit()
    expect(page.locator(".empty strong")).to_have_text("kettles")
    expect(page.get_by_role("group", name="Topics")).to_contain_text("Kettle Pro")
    box(page).fill("A draft")
    page.get_by_role("group", name="Suggested questions").get_by_role("button").first.click()
    expect(page.locator("summary")).to_have_count(1)
    button(page, "New conversation").click()
    expect(page.locator("article")).to_have_count(0)
    page.reload()
    button(page, "Undo").click()
    expect(page.locator("summary")).to_have_count(1)
    expect(box(page)).to_have_value("A draft")
    expect(say(page, "What can I ask?").get_by_role("button")).to_have_count(4)


def test_choices_outlive_thanks(visit):
    page = visit()
    turn = say(page, "How long is the warranty?")
    say(page, "Thanks!")
    button(turn, "Kettle Pro").click()
    expect(page.locator(".reply").last).to_contain_text("three years")
    expect(button(turn, "Kettle Mini")).to_be_disabled()


def test_a_quote_is_shown_in_its_section_and_the_rest_is_offered(visit):
    page = visit()
    turn = say(page, "How do I recycle the packaging?")
    turn.locator("summary").click()
    expect(turn.locator(".section p")).to_have_text(STEPS)
    expect(turn.locator("mark")).to_have_text(STEPS[:1])
    button(turn, "Show the rest of this section").click()
    expect(turn.locator(".reply > .prose p")).to_have_text(STEPS)
    expect(button(turn, "Show the rest of this section")).to_be_hidden()

    turn = say(page, "Can bread crumbs catch fire?")
    turn.locator("summary").click()
    href = turn.get_by_role("link", name="Open at page 3").get_attribute("href")
    assert href.endswith("/a.pdf#page=3")


def test_a_refusal_offers_related_sections_and_an_answer_takes_votes(visit, server):
    page = visit()
    turn = say(page, "Who won the world cup in 1966?")
    expect(turn).to_contain_text(REFUSAL)
    expect(turn.get_by_role("link", name="Write to us")).to_have_attribute(
        "href", CHAT["contact_url"]
    )
    related = turn.get_by_role("group", name="Related sections").get_by_role("button").first
    related.click()
    expect(page.locator("summary")).to_contain_text(related.inner_text())

    turn = say(page, "Do you ship to Canada?")
    button(turn, "Not helpful").click()
    turn.get_by_label("What was wrong?").fill("Too vague")
    with page.expect_response("**/feedback") as sent:
        page.keyboard.press("Enter")
    assert sent.value.ok
    assert sent.value.request.post_data_json["comment"] == "Too vague"
    page.reload()
    expect(button(turn, "Not helpful")).to_have_attribute("aria-pressed", "true")


def test_markdown_on_a_phone_in_the_dark(visit, ports):
    page = visit(**PHONE, color_scheme="dark", permissions=["clipboard-read", "clipboard-write"])
    turn = say(page, "How do I build the firmware?")
    turn.locator("summary").click()
    for text in (turn.locator(".reply > .prose"), turn.locator(".section")):
        expect(text.locator("em, th, td")).to_have_text(
            ["carefully", "Option", "Meaning", "-j", "jobs at once"]
        )
        expect(text).to_contain_text("in 2 ** 3 steps. It takes 1~2 or 3~4 minutes")
        expect(text).to_contain_text(f"Run {ATTACK}")
        assert text.locator("pre").all_text_contents() == [COMMANDS, COMMANDS]
        assert text.locator("a").evaluate_all("links => links.map(a => a.href)") == [
            f"http://127.0.0.1:{ports['site']}/guide/",
            "https://pictures.example/a.png",
        ]
    expect(turn.locator("details")).to_be_in_viewport(ratio=0.99)
    assert turn.locator("pre").first.evaluate("pre => pre.scrollWidth > 2 * pre.clientWidth")
    assert page.locator(".scroller").evaluate("scroller => scroller.scrollWidth") == 360
    button(turn, "Copy code").first.click()
    assert page.evaluate("navigator.clipboard.readText()") == COMMANDS
    expect(say(page, ATTACK).locator(".question")).to_have_text(ATTACK)
    expect(page.locator(".segue :is(img, script)")).to_have_count(0)
    expect(page.locator(".chat")).to_have_css("background-color", "rgb(23, 25, 27)")
    assert_accessible(page)


def test_nothing_typed_is_lost_when_a_request_is_stopped_dies_or_times_out(visit):
    page = visit()
    page.clock.install()
    alert = page.get_by_role("alert")
    stall(page)
    type_in(page, "Do you ship to Canada?")
    type_in(page, "And to Norway?")
    button(page, "Stop").click()
    expect(page.locator("article")).to_contain_text("Stopped.")

    with page.expect_request("**/completions"):
        button(page, "Ask again").click()
    page.clock.fast_forward(76_000)
    expect(page.locator("article")).to_contain_text("The server took too long to answer.")

    page.context.set_offline(True)
    page.unroute("**/completions")
    button(page, "Ask again").click()
    expect(alert).to_have_text("The server cannot be reached.")
    expect(button(page, "Ask again")).to_be_in_viewport(ratio=1)
    page.context.set_offline(False)
    page.clock.fast_forward(3_000)
    expect(alert).to_be_empty()

    stall(page)
    button(page, "Ask again").click()
    page.unroute("**/completions")
    page.reload()  # with the question on its way
    expect(page.locator("article")).to_contain_text("Canada, ")
    expect(box(page)).to_have_value("And to Norway?")


def test_a_rate_limit_is_shown_until_it_has_passed(visit, serve, fast_bot):
    page = visit(serve(fast_bot, audiences=(Audience(rate_limit=1),)).base_url)
    expect(page.get_by_role("group", name="Topics")).to_be_visible()
    page.clock.install()
    type_in(page, "Hello")
    expect(page.get_by_role("alert")).to_contain_text("too fast")
    page.clock.fast_forward(61_000)
    expect(page.get_by_role("alert")).to_be_empty()


def test_the_key_is_asked_for_and_that_can_be_cancelled(visit, serve, fast_bot):
    page = visit(serve(fast_bot, key="sésame").base_url)
    dialog = page.get_by_role("dialog")
    button(page, "Enter your key").click()
    button(dialog, "Cancel").click()
    type_in(page, "Hello")
    dialog.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_have_text("That key was not accepted.")
    assert_accessible(page)
    dialog.get_by_label("API key").fill("sésame")
    page.keyboard.press("Enter")
    expect(page.locator(".reply")).to_contain_text("Hello!")
    expect(page.get_by_role("alert")).to_be_empty()


def test_what_a_key_has_shown_leaves_with_it(visit):
    page = visit()
    expect(say(page, "When are salaries paid?")).not_to_contain_text("25th")
    button(page, "API key").click()
    page.get_by_role("dialog").get_by_label("API key").fill("sésame")
    page.keyboard.press("Enter")
    expect(box(page)).to_be_focused()
    expect(say(page, "When are salaries paid?")).to_contain_text("25th")
    button(page, "API key").click()
    button(page, "Forget my key").click()
    expect(page.locator("article")).to_have_count(0)
    assert "25th" not in page.evaluate("JSON.stringify(sessionStorage)")


def test_the_widget_keeps_apart_from_its_site_and_follows_the_visitor(visit, nginx):
    page = visit(nginx.site)
    button(page, "Ask a question").press("Enter")
    page.keyboard.type("Do you ship to Canada?\n")  # the site takes "s" for a shortcut
    asked = page.locator("article .question").first
    expect(asked).to_have_text("Do you ship to Canada?")
    styles = {"color": "rgb(0, 0, 0)", "background-color": "rgb(245, 197, 24)"}
    for name, value in (styles | {"font-size": "16px", "letter-spacing": "normal"}).items():
        expect(asked).to_have_css(name, value)
    expect(page.get_by_text("The site's own")).to_have_css("border-radius", "0px")
    assert page.evaluate("[typeof marked, typeof SETTINGS]") == ["undefined", "undefined"]

    expect(page.locator("summary")).to_have_count(1)
    turn = say(page, "How do I build the firmware?")
    box(page).fill("A draft")
    turn.locator("summary").click()
    turn.get_by_role("link", name="Open the page").click()
    page.wait_for_url("**/next.html#building")
    expect(box(page)).to_have_value("A draft")
    say(page, "Thanks!")
    page.evaluate("history.back()")
    page.wait_for_function("location.pathname === '/'", polling=100)
    expect(page.locator("article")).to_have_count(3)
    box(page).press("Escape")
    expect(button(page, "Ask a question")).to_be_focused()


def test_the_widget_fills_a_phone_or_an_element(visit, nginx):
    page = visit(nginx.site, **PHONE)
    button(page, "Ask a question").click()
    assert page.get_by_role("dialog").bounding_box() == {"x": 0, "y": 0, **PHONE["viewport"]}
    page.goto(f"{nginx.site}/inline.html")
    expect(say(page, "Do you ship to Canada?").locator("summary")).to_be_visible()
    assert page.locator(".framed").bounding_box() == page.locator("#help").bounding_box()
    page.locator("#help").evaluate("help => help.style.height = 'auto'")
    assert page.locator(".chat").bounding_box()["height"] == pytest.approx(0.9 * 640)


def test_a_site_that_is_not_allowed_gets_no_answer(visit, nginx):
    page = visit(nginx.stranger)
    with page.expect_console_message(lambda line: f"--allow-origin {nginx.stranger}" in line.text):
        button(page, "Ask a question").click()
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")


def test_the_page_works_under_a_proxy_s_path_and_is_accessible(visit, nginx):
    page = visit(f"{nginx.proxy}/help/")
    expect(page.get_by_role("group", name="Topics")).to_be_visible()
    assert_accessible(page)
    say(page, "Who won the world cup in 1966?")
    turn = say(page, "How do I descale the Kettle Pro?")
    button(turn, "Not helpful").click()
    turn.locator("summary").click()
    assert_accessible(page)
    button(turn, "Read the document").click()
    expect(page.get_by_role("dialog").locator("mark").first).to_be_in_viewport()
    assert_accessible(page)


def test_a_generator_s_reply_is_rendered_and_cited(visit, serve, monkeypatch):
    class Generator(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            choice = {"delta": {"content": "Just **420 g**."}, "finish_reason": "stop"}
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write(
                f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode()
            )

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Generator) as endpoint:
        threading.Thread(target=endpoint.handle_request, daemon=True).start()
        options = {
            "generator": f"http://127.0.0.1:{endpoint.server_port}/v1",
            "generator_model": "m",
        }
        passage = Passage("a", "The kettle weighs 420 g.", "Weight")
        page = visit(serve(Assistant.from_passages([passage], model="fast", **options)).base_url)
        turn = say(page, "How much does the kettle weigh?")
    expect(turn.locator("strong")).to_have_text("420 g")
    turn.locator("summary").click()
    expect(turn.locator("mark")).to_have_text(passage.text)


def test_the_api_page_needs_no_other_site(visit, server):
    expect(visit(f"{server.base_url}/docs").get_by_text("Select Sources")).to_be_visible()


def test_the_labels_are_in_the_browsers_language(visit):
    page = visit(locale="de-CH")
    expect(page.get_by_role("textbox", name="Ihre Frage")).to_be_visible()
    expect(button(page, "Senden")).to_be_visible()
    assert page.locator(".segue").get_attribute("lang") == "de"
