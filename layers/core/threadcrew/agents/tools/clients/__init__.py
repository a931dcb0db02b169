"""What a bot reaches outside the deployment: web search, pages and MCP servers."""
