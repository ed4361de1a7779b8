"""Users' own agents: plain classes that import nothing of this project. See docs/your-agent.md."""
