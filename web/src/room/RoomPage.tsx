import { CornerUpLeft, MessagesSquare, PanelRight, Search } from "lucide-preact";
import { useState } from "preact/hooks";
import { useLoad } from "../api/useLoad";
import { Composer } from "../composer/Composer";
import { DropZone } from "../files/DropZone";
import { MessageList } from "../messages/MessageList";
import { href } from "../route";
import { t as shared } from "../shared/texts";
import { botsOf, refreshBots } from "../state/bots";
import { isShared, type Room, roomOf, titleOf } from "../state/rooms";
import { timelineOf } from "../sync/timeline";
import { t } from "../texts/rooms";
import { IconButton } from "../ui/Button";
import { TopBar } from "../ui/Page";
import { isCramped } from "../ui/screen";
import { Failed, Loading } from "../ui/states";
import { FirstSteps } from "../welcome/FirstSteps";
import { Conversations } from "./Conversations";
import { Details } from "./Details";
import { RoomAvatar } from "./RoomAvatar";
import { SearchPanel } from "./SearchPanel";
import { SidePanel } from "./SidePanel";
import "./room.css";

type Panel = "search" | "conversations" | "details";

/** `target` is a message to show, in place of the first unread one. */
export function RoomPage({ room, target }: { room: Room; target?: number }) {
  const timeline = timelineOf(room.id);
  const { error, reload } = useLoad(() => Promise.all([timeline.catchUp(), refreshBots(room.id)]));
  const [panel, setPanel] = useState<Panel>();
  const close = () => setPanel(undefined);
  const toggle = (which: Panel) => ({
    label: t[which],
    pressed: panel === which,
    onClick: () => setPanel(panel === which ? undefined : which),
  });
  const waiting = error ? <Failed error={error} onRetry={reload} /> : <Loading />;
  return (
    <>
      <TopBar>
        <RoomAvatar room={room} size={32} />
        <div class="room-title grow">
          <h1 class="truncated">{titleOf(room)}</h1>
          <Subtitle room={room} />
        </div>
        {!isShared(room) && <IconButton icon={MessagesSquare} {...toggle("conversations")} />}
        <IconButton icon={Search} {...toggle("search")} />
        <IconButton icon={PanelRight} {...toggle("details")} />
      </TopBar>
      <div class="room">
        <DropZone room={room.id}>
          <FirstSteps room={room} />
          {timeline.span.value ? (
            <MessageList room={room} target={target} isCovered={!!panel && isCramped.value} />
          ) : (
            waiting
          )}
          <Composer room={room} />
        </DropZone>
        {panel && (
          <SidePanel key={panel} title={t[panel]} onClose={close}>
            {panel === "search" && <SearchPanel room={room} onLeave={close} />}
            {panel === "conversations" && <Conversations room={room} />}
            {panel === "details" && <Details room={room} />}
          </SidePanel>
        )}
      </div>
    </>
  );
}

function Subtitle({ room }: { room: Room }) {
  const source = room.kind === "task" && roomOf(room.source ?? "");
  if (source) {
    return (
      <a class="row" href={href("rooms", source.id)}>
        <CornerUpLeft size={12} />
        <span class="truncated">{t.from(titleOf(source))}</span>
      </a>
    );
  }
  const bots = botsOf(room.id).value;
  const bot = bots.find(({ name }) => name === room.bot);
  const card = bots.length && !bot ? t.botIsGone : bot?.card;
  const members = t.memberCount(room.members.length);
  if (room.home) return <p class="truncated">{`${shared.mirrorOf(room.home)} · ${members}`}</p>;
  const about = { own: t.ownRoom, direct: t.directChat, bot: card || t.bot, group: members, task: members };
  return <p class="truncated">{about[room.kind]}</p>;
}
