import { BookUser, Gauge, type LucideIcon, Plus, Settings } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { me } from "../api/client";
import { InviteButton } from "../contacts/Invite";
import { NewGroup } from "../room/NewGroup";
import { RoomAvatar } from "../room/RoomAvatar";
import { go, href, path } from "../route";
import { Home } from "../shared/Home";
import { Invitations } from "../shared/Invitations";
import { type Chat, chats, type Room, titleOf, unreadIn } from "../state/rooms";
import { t } from "../texts/rooms";
import { Avatar } from "../ui/Avatar";
import { IconButton } from "../ui/Button";
import { Logo } from "../ui/Logo";
import { StrandedLinks } from "./Stranded";
import { Unread } from "./Unread";
import "./sidebar.css";

export function Sidebar() {
  const [isCreating, setCreating] = useState(false);
  const ofKind = (...kinds: Room["kind"][]) => chats.value.filter(([{ kind }]) => kinds.includes(kind));
  return (
    <nav class="sidebar" aria-label={t.chats}>
      <div class="brand">
        <Logo size={26} />
        <span class="grow">Threadcrew</span>
        {me.value?.owner && <InviteButton />}
      </div>
      <div class="sidebar-rooms">
        <Links chats={ofKind("own")} />
        <StrandedLinks />
        <Invitations />
        <Group title={t.groups} chats={ofKind("group")} whenEmpty={t.noGroups}>
          <IconButton icon={Plus} label={t.newGroup} onClick={() => setCreating(true)} />
        </Group>
        <Group title={t.directChats} chats={ofKind("direct", "bot")} whenEmpty={t.noDirectChats}>
          <IconButton icon={Plus} label={t.newChat} onClick={() => go("contacts")} />
        </Group>
        {ofKind("task").length > 0 && <Group title={t.taskRooms} chats={ofKind("task")} />}
      </div>
      <div class="sidebar-foot">
        <PageLink page="contacts" icon={BookUser} label={t.contacts} />
        <PageLink page="console" icon={Gauge} label={t.console} />
        <a class="sidebar-link" href={href("settings")} aria-current={path.value[0] === "settings" && "page"}>
          <Avatar id={me.value?.id ?? ""} name={me.value?.name ?? ""} size={26} />
          <span class="grow truncated">{me.value?.name}</span>
          <Settings size={16} role="img" aria-label={t.settings} />
        </a>
      </div>
      {isCreating && <NewGroup onClose={() => setCreating(false)} />}
    </nav>
  );
}

function Group(props: { title: string; chats: Chat[]; whenEmpty?: string; children?: ComponentChildren }) {
  return (
    <section>
      <div class="sidebar-heading">
        <h2 class="grow">{props.title}</h2>
        {props.children}
      </div>
      {props.chats.length ? <Links chats={props.chats} /> : <p class="sidebar-hint">{props.whenEmpty}</p>}
    </section>
  );
}

function Links({ chats }: { chats: Chat[] }) {
  return (
    <ul class="list">
      {chats.map((chat) => (
        <li key={chat[0].id}>
          <ChatLink chat={chat} />
        </li>
      ))}
    </ul>
  );
}

/** Of several conversations with one bot, it leads to the latest that has unread messages, or else to the latest. */
function ChatLink({ chat }: { chat: Chat }) {
  const [room, [page, open]] = [chat.find(unreadIn) ?? chat[0], path.value];
  const isOpen = page === "rooms" && chat.some(({ id }) => id === open);
  return (
    <a class="sidebar-link" href={href("rooms", room.id)} aria-current={isOpen && "page"}>
      <RoomAvatar room={room} size={26} />
      <span class="grow truncated">{titleOf(room)}</span>
      <Home home={room.home} />
      <Unread rooms={chat} />
    </a>
  );
}

function PageLink({ page, icon: Icon, label }: { page: string; icon: LucideIcon; label: string }) {
  return (
    <a class="sidebar-link" href={href(page)} aria-current={path.value[0] === page && "page"}>
      <Icon size={18} />
      {label}
    </a>
  );
}
