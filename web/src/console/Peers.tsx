import { Network, RefreshCw } from "lucide-preact";
import { api, ok, type Schemas } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Directory } from "../directory/Directory";
import { localised } from "../preferences/language";
import { Avatar } from "../ui/Avatar";
import { IconButton } from "../ui/Button";
import { Empty, Loaded } from "../ui/states";
import { ago, count, dollars } from "./parts/figures";
import { Details, Heading } from "./parts/layout";
import { titles, words } from "./parts/texts";

type Peer = Schemas["Peer"];

const MOST_COUNTED = 1000;
const TONES = {
  hub: "accent",
  joining: "warning",
  member: "success",
  introduced: "success",
  removed: "",
  withdrawn: "",
  key_mismatch: "warning",
};

const states = localised<Record<Peer["state"], string>>(
  {
    hub: "Our hub",
    member: "Member",
    introduced: "Through the hub",
    removed: "Removed",
    joining: "Not joined yet",
    withdrawn: "Gone from the hub",
    key_mismatch: "Has another key",
  },
  {
    hub: "我们的枢纽",
    member: "成员",
    introduced: "经由枢纽",
    removed: "已移除",
    joining: "尚未加入",
    withdrawn: "已离开枢纽",
    key_mismatch: "密钥不符",
  },
);

const t = localised(
  {
    hint: "Other deployments, whose bots yours can call, and with whose people you can share rooms.",
    empty: "No peers",
    emptyHint: "Name this deployment under federation in its configuration. Then invite a peer, or join a hub:",
    ourName: "This deployment",
    asHub: (name: string) => `${name}, a hub`,
    fingerprint: "Fingerprint",
    joined: "Known since",
    waiting: "Messages waiting",
    tokens: "Its tokens this month",
    dollars: "Its cost this month",
    unlisted: (bots: string) => `These are offered, but do not fit in the directory: ${bots}.`,
  },
  {
    hint: "其他部署。你可以调用它们的机器人，也可以与它们的成员共享房间。",
    empty: "没有对等部署",
    emptyHint: "请先在配置的 federation 中为此部署命名，然后邀请对等部署或加入枢纽：",
    ourName: "此部署",
    asHub: (name: string) => `${name}（枢纽）`,
    fingerprint: "指纹",
    joined: "加入时间",
    waiting: "待发信件",
    tokens: "本月为其使用的 Token",
    dollars: "本月为其花费",
    unlisted: (bots: string) => `以下机器人已对外提供，但超出了目录的容量：${bots}。`,
  },
);

export function Peers() {
  const load = useLoad(() => ok(api.GET("/api/v1/peers")));
  return (
    <>
      <Heading title={titles.peers} hint={t.hint}>
        <IconButton icon={RefreshCw} label={words.refresh} onClick={load.reload} />
      </Heading>
      <Loaded load={load}>
        {(known) =>
          known.peers.length ? (
            <Known {...known} />
          ) : (
            <Empty icon={Network} title={t.empty}>
              <p class="muted">
                {t.emptyHint} <code class="console-command">threadcrew peers --help</code>
              </p>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Known({ name, hub, fingerprint, peers, unlisted }: Schemas["Peers"]) {
  return (
    <>
      <Details
        of={[
          [t.ourName, name && (hub ? t.asHub(name) : name)],
          [t.fingerprint, fingerprint],
        ]}
      />
      {unlisted.length > 0 && <p class="console-note">{t.unlisted(unlisted.join(", "))}</p>}
      <ul class="console-cards">
        {peers.map((peer) => (
          <Card key={peer.name} peer={peer} />
        ))}
      </ul>
      <Directory />
    </>
  );
}

function Card({ peer }: { peer: Peer }) {
  return (
    <li class="panel stack">
      <div class="row">
        <Avatar id={peer.name} name={peer.name} icon={Network} />
        <h3 class="grow">{peer.name}</h3>
        <span class={`badge ${TONES[peer.state]}`}>{states[peer.state]}</span>
      </div>
      <Details
        of={[
          [t.fingerprint, peer.fingerprint],
          [t.joined, peer.joined_at && ago(peer.joined_at)],
          [t.waiting, count(peer.waiting) + (peer.waiting < MOST_COUNTED ? "" : "+")],
          [t.tokens, count(peer.tokens)],
          [t.dollars, dollars(peer.dollars)],
        ]}
      />
      {peer.delay && <p class="console-note">{peer.delay}</p>}
    </li>
  );
}
