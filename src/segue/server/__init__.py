"""An assistant over HTTP: OpenAI's chat API, a chat page, and the guards around both."""
