from urllib.parse import urljoin

from tests.sites import preview_of

SITE = {"index.html": "<!doctype html><title>A site</title>", "worker.js": "self.postMessage?.('running')"}
REGISTER = "navigator.serviceWorker.register('worker.js').then(() => 'registered', error => error.name)"
START = "new Promise(resolve => new Worker('worker.js').onmessage = event => resolve(event.data))"


def test_a_preview_can_start_a_worker_and_cannot_register_a_service_worker(stack, browser):
    context = browser.new_context()
    try:
        page = context.new_page()
        page.goto(preview_of(stack.deployment, SITE))
        assert (page.evaluate(REGISTER), page.evaluate(START)) == ("TypeError", "running")
        assert page.request.get(urljoin(page.url, "worker.js"), headers={"service-worker": "script"}).status == 403
    finally:
        context.close()
