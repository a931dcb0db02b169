import { DoorClosed, WifiOff } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { useLoad } from "../api/useLoad";
import { ContactsPage } from "../contacts/ContactsPage";
import { notify } from "../notifications/notifying";
import { RoomPage } from "../room/RoomPage";
import { href, path, redirect } from "../route";
import { SettingsPage } from "../settings/SettingsPage";
import { myId } from "../state/people";
import { refreshRooms, roomOf, rooms, titleOf, unreadIn } from "../state/rooms";
import { isOffline, stayInSync } from "../sync/live";
import { t } from "../texts/rooms";
import { Page } from "../ui/Page";
import { isNarrow } from "../ui/screen";
import { Empty, Failed, Loaded, Loading } from "../ui/states";
import { AskName } from "../welcome/AskName";
import { Sidebar } from "./Sidebar";
import { StrandedMessages } from "./Stranded";

/** On a phone, either the sidebar or a page. Elsewhere both. */
export function Workspace() {
  const { error, reload } = useLoad(refreshRooms);
  const isAtHome = path.value.length === 0;
  useEffect(stayInSync, []);
  useEffect(notify, []);
  useEffect(() => {
    if (isAtHome && !isNarrow.value) redirect("rooms", myId());
  }, [isAtHome, isNarrow.value]);
  useTitle();

  if (rooms.value.length === 0) {
    return <main class="screen">{error ? <Failed error={error} onRetry={reload} /> : <Loading />}</main>;
  }
  return (
    <div class="screen">
      {isOffline.value && (
        <p class="offline" role="alert">
          <WifiOff size={15} />
          {t.offline}
        </p>
      )}
      <AskName />
      <div class="workspace">
        {!isNarrow.value && <Sidebar />}
        <main>{isAtHome ? isNarrow.value && <Sidebar /> : <CurrentPage />}</main>
      </div>
    </div>
  );
}

function CurrentPage() {
  const [page, ...rest] = path.value;
  if (page === "contacts") return <ContactsPage />;
  if (page === "settings") return <SettingsPage />;
  if (page === "console") return <LazyConsole path={rest} />;
  const room = page === "rooms" && roomOf(rest[0] ?? "");
  return room ? <RoomPage key={room.id} room={room} target={Number(rest[1]) || undefined} /> : <Nowhere />;
}

function LazyConsole({ path }: { path: string[] }) {
  const load = useLoad(() => import("../console"));
  // A browser does not try a failed import again, and after an upgrade the chunk has another name.
  const reload = () => location.reload();
  return <Loaded load={{ ...load, reload }}>{({ default: Console }) => <Console path={path} />}</Loaded>;
}

function Nowhere() {
  return (
    <Page title="Threadcrew">
      <Empty icon={DoorClosed} title={t.noSuchRoom}>
        <p>{t.noSuchRoomWhy}</p>
        <a href={href()}>{t.backToChats}</a>
      </Empty>
      <StrandedMessages room={path.value[1]} />
    </Page>
  );
}

function useTitle(): void {
  const unread = rooms.value.reduce((sum, room) => sum + unreadIn(room), 0);
  const room = path.value[0] === "rooms" && roomOf(path.value[1] ?? "");
  const title = `${unread ? `(${unread}) ` : ""}${room ? `${titleOf(room)} · ` : ""}Threadcrew`;
  useEffect(() => {
    document.title = title;
  }, [title]);
}
