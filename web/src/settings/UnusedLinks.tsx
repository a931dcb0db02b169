import { Link, MessagesSquare, Network, UserCheck, UserPlus } from "lucide-preact";
import { useLoad } from "../api/useLoad";
import { refreshLinks, type UnusedLink, unusedLinks, withdraw } from "../state/links";
import { nameOf, usePeopleChanges } from "../state/people";
import { fullTime } from "../texts/formats";
import { t } from "../texts/settings";
import { Button } from "../ui/Button";
import { Item, List } from "../ui/List";
import { Loaded } from "../ui/states";

const KINDS = {
  invitation: { Icon: UserPlus, title: () => t.invitation },
  sign_in: { Icon: Link, title: (name: string) => t.linkFor(name) },
  identity: { Icon: UserCheck, title: (name: string) => t.codeFor(name) },
  installation: { Icon: MessagesSquare, title: (app: string) => t.installInvitation(app) },
  peer: { Icon: Network, title: (name: string) => t.peerInvitation(name) },
};

/** `account` limits the list to the links and codes of one account. */
export function UnusedLinks({ account }: { account?: string }) {
  const load = useLoad(() => refreshLinks().then(() => true));
  usePeopleChanges(load.reload);
  const shown = unusedLinks.value.filter((link) => !account || link.account === account);
  return (
    <Loaded load={load}>
      {() =>
        shown.length ? (
          <List>
            {shown.map((link) => (
              <Row key={link.id} link={link} />
            ))}
          </List>
        ) : (
          <p class="muted">{t.noUnusedLinks}</p>
        )
      }
    </Loaded>
  );
}

function Row({ link }: { link: UnusedLink }) {
  const { kind, account, name, owner, made_by, at, expires_at } = link;
  const { Icon, title } = KINDS[kind];
  const made = made_by ? t.madeBy(nameOf(made_by), fullTime(at)) : t.made(fullTime(at));
  return (
    <Item
      picture={<Icon size={20} />}
      name={title(account ? nameOf(account) : (name ?? ""))}
      badge={owner && t.asOwner}
      detail={t.works(made, fullTime(expires_at))}
    >
      <Button small kind="danger" onClick={() => withdraw(link)}>
        {t.withdraw}
      </Button>
    </Item>
  );
}
