"""The Bot Connector's calls that read, and the files that people have sent."""

from tests.fakes.server import Response
from tests.fakes.teams.state import OTHER_TENANT, PEOPLE, TENANT, State, chat_id, user_id

_CONVERSATION = r"/v3/conversations/(?P<conversation>[^/]+)"


class Reads(State):
    ROUTES = (
        ("GET", rf"{_CONVERSATION}/members/(?P<id_>[^/]+)", "member"),
        ("GET", rf"{_CONVERSATION}/pagedmembers", "members"),
        ("GET", r"/v3/attachments/(?P<id_>[^/]+)/views/original", "attachment"),
        ("GET", r"/personal/[^/]+/_layouts/15/download\.aspx", "download"),
    )

    def __init__(self, *args):
        super().__init__(*args)
        self.rosters = {}
        """The names of a conversation's members, where those are not all of `PEOPLE`."""
        self.withheld = set()
        """The fields that the roster leaves out."""
        self.page_size = 500
        self.redirects = {}
        """Where a file is served instead, by its name."""

    def _roster(self, conversation):
        room = conversation.partition(";")[0]
        if room not in self.conversations:
            return None
        names = [name for name in PEOPLE if not room.startswith("a:") or room == chat_id(name)]
        accounts = (_account(name) for name in self.rosters.get(room, names) if name not in self.gone)
        return [{key: value for key, value in each.items() if key not in self.withheld} for each in accounts]

    def _member(self, request, conversation, id_):
        if (roster := self._roster(conversation)) is None:
            return "BotNotInConversationRoster"
        found = next((each for each in roster if id_ in (each["id"], each["aadObjectId"])), None)
        return found or self.refusal(404, "MemberNotFoundInConversation")

    def _members(self, request, conversation):
        if (roster := self._roster(conversation)) is None:
            return "BotNotInConversationRoster"
        if not 50 <= int(request.fields.get("pageSize", 200)) <= 500:
            return "BadArgument"
        end = (start := int(request.fields.get("continuationToken", 0))) + self.page_size
        page = [{key.replace("aadO", "o"): value for key, value in each.items()} for each in roster[start:end]]
        return {"members": page} | ({"continuationToken": str(end)} if end < len(roster) else {})

    def _attachment(self, request, id_):
        return self._served(id_, {})

    def _download(self, request):
        """OneDrive's address carries its own authorization."""
        if "authorization" in request.headers:
            self.violations.append("a token was sent to OneDrive")
        return self._served(request.fields["UniqueId"], {"Content-Disposition": "attachment"})

    def _served(self, id_, headers):
        if (file := self.downloads.get(id_)) is None:
            return Response(b"", 404)
        if file.name in self.redirects:
            return Response(b"", 302, {"Location": self.redirects[file.name]})
        return Response(file.content, 200, headers | {"Content-Type": file.media_type})


def _account(name):
    address = f"{name}@{'fabrikam' if name in ('guest', 'outsider') else 'contoso'}.example"
    principal = f"{address.replace('@', '_')}#EXT#@contoso.onmicrosoft.com" if name == "guest" else address
    account = {"id": user_id(name), "name": name.title(), "aadObjectId": PEOPLE[name], "email": address}
    account |= {"userPrincipalName": principal, "tenantId": OTHER_TENANT if name == "outsider" else TENANT}
    return account | {"userRole": "user"}  # a guest too, by Microsoft's answer in issue 6381 of msteams-docs
