import { SquarePen } from "lucide-preact";
import { api, ok } from "../api/client";
import { useLoad } from "../api/useLoad";
import { href } from "../route";
import { Unread } from "../shell/Unread";
import { enter, inRoom, type Room, roomOf } from "../state/rooms";
import { fullTime } from "../texts/formats";
import { t } from "../texts/rooms";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/states";

const ROUTE = "/api/v1/rooms/{room}/conversations";

/** One's conversations with the room's bot, by title. */
export function Conversations({ room }: { room: Room }) {
  const params = inRoom(room.id);
  const load = useLoad(() => ok(api.GET(ROUTE, { params })), String(room.version));
  const begin = async () => enter(await ok(api.POST(ROUTE, { params, body: { client_id: crypto.randomUUID() } })));
  return (
    <div class="side-panel-body search">
      <Button icon={SquarePen} disabled={room.last === 0} onClick={begin}>
        {t.newConversation}
      </Button>
      <Loaded load={load}>
        {({ conversations }) =>
          conversations.map(({ room: id, title, active_at }) => (
            <a key={id} class="result" href={href("rooms", id)} aria-current={id === room.id && "page"}>
              <span class="row">
                <bdi class="item-name grow">{title || t.untitled}</bdi>
                <Unread rooms={[roomOf(id) ?? []].flat()} />
              </span>
              <small>{fullTime(active_at)}</small>
            </a>
          ))
        }
      </Loaded>
    </div>
  );
}
