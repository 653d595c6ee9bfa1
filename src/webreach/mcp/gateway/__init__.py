"""The MCP server for many clients, over streamable HTTP."""
