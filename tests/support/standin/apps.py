"""A GitHub App: its own requests, and the tokens of its installations."""

import re
import secrets

import jwt

from tests.support.standin.graphql import GraphQL
from tests.support.standin.model import Grant, Reply, error, iso, number_of


class Apps(GraphQL):
    def _as_app(self, method: str, path: str, token: str) -> Reply | None:
        """None unless it is a request that only the app itself can make."""
        found = re.fullmatch(
            r"GET /repos/([^/]+)/[^/]+/installation|POST /app/installations/(\d+)/access_tokens", f"{method} {path}"
        )
        if not found:
            return None
        if not self._is_signed(token):
            return error(401, "A JSON web token could not be decoded")
        owner = next((each for each in self.app.owners if found[1] == each or found[2] == str(number_of(each))), None)
        if not owner:
            return error(404)
        if found[1]:
            return 200, self._installation(owner), {}
        granted, expires = f"granted-{secrets.token_hex(8)}", int(self.clock.now()) + 3600
        self.grants[granted] = Grant(owner, expires)
        return 201, {"token": granted, "expires_at": iso(expires), "permissions": self.app_permissions}, {}

    def _is_signed(self, token: str) -> bool:
        try:
            claims = jwt.decode(token, self.app.public_key, ["RS256"], {"verify_exp": False, "verify_iat": False})
        except jwt.PyJWTError:
            return False
        return (
            claims["iss"] == self.app.id and claims["iat"] <= self.clock.now() < claims["exp"] <= self.clock.now() + 600
        )

    def _refuse_installation(self, path: str, token: str) -> Reply | None:
        grant = self.grants.get(token)
        if not grant or grant.expires <= self.clock.now():
            return error(401, "Bad credentials")
        if path == "/user":
            return error(403, "Resource not accessible by integration")
        return error(404) if path.startswith("/repos/") and path.split("/")[2] != grant.owner else None
