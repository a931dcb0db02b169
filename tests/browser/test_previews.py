from tests.sites import preview_of

SITE = {"index.html": "<!doctype html><title>A site</title>", "worker.js": "self.postMessage?.('running')"}
REGISTER = "navigator.serviceWorker.register('worker.js').then(() => 'registered', error => error.message)"
START = "new Promise(resolve => new Worker('worker.js').onmessage = event => resolve(event.data))"


def test_a_preview_can_start_a_worker_and_cannot_register_a_service_worker(stack, browser):
    context = browser.new_context()
    try:
        page = context.new_page()
        page.goto(preview_of(stack.deployment, SITE))
        assert ("403" in page.evaluate(REGISTER), page.evaluate(START)) == (True, "running")
    finally:
        context.close()
