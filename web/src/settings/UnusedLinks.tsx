import { Link, UserPlus } from "lucide-preact";
import { useLoad } from "../api/useLoad";
import { refreshLinks, type UnusedLink, unusedLinks, withdraw } from "../state/links";
import { nameOf, usePeopleChanges } from "../state/people";
import { fullTime } from "../texts/formats";
import { t } from "../texts/settings";
import { Button } from "../ui/Button";
import { Item, List } from "../ui/List";
import { Loaded } from "../ui/states";

/** `account` keeps to the links that sign one account in. */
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
  const Icon = kind === "invitation" ? UserPlus : Link;
  const title = kind === "invitation" ? t.invitation : t.linkFor(account ? nameOf(account) : (name ?? ""));
  const made = made_by ? t.madeBy(nameOf(made_by), fullTime(at)) : t.made(fullTime(at));
  return (
    <Item
      picture={<Icon size={20} />}
      name={title}
      badge={owner && t.asOwner}
      detail={t.works(made, fullTime(expires_at))}
    >
      <Button small kind="danger" onClick={() => withdraw(link)}>
        {t.withdraw}
      </Button>
    </Item>
  );
}
