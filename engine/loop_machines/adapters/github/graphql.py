"""The few writes that GitHub's REST API lacks."""

from typing import Any

from loop_machines.adapters.forges.client import Client, Refused, message_of
from loop_machines.lifecycle.failures import Throttled


def mutate(client: Client, query: str, variables: dict[str, Any]) -> None:
    """GraphQL gives its refusals in an answer of 200."""
    url = client.url.removesuffix("/v3") + "/graphql"
    answer = client.request("POST", url, {"query": query, "variables": variables}).data
    if errors := answer.get("errors"):
        message = f"POST /graphql answered {message_of(answer)}"
        if any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors):
            raise Throttled(message, "GitHub wants writes to come more slowly")
        raise Refused(200, message, "GitHub")
