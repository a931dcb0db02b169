"""Messages that come in, posts that go out, and the conversations that hold them."""
