import { Search } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { BotAvatar } from "../ui/Avatar";
import { Form, TextField } from "../ui/Form";
import { Item, List, Section } from "../ui/List";
import { standing, t } from "./texts";

const LONGEST_QUERY = 200;

interface Props {
  /** In which the bot would be called. */
  room?: string;
  actions?: (offer: Schemas["Offer"]) => ComponentChildren;
}

export function Directory({ room, actions }: Props) {
  const [found, setFound] = useState<Schemas["Offers"]>();

  async function search(fields: FormData) {
    const query = { q: String(fields.get("q")), room };
    setFound(await ok(api.GET("/api/v1/directory", { params: { query } })));
  }

  return (
    <Section title={t.title}>
      <Form class="row" onSubmit={search}>
        <TextField search optional label={t.words} name="q" most={LONGEST_QUERY} />
        <button type="submit" class="button icon" aria-label={t.search} title={t.search}>
          <Search size={18} />
        </button>
      </Form>
      {!!found?.offers.length && (
        <List>
          {found.offers.map((offer) => (
            <Item
              key={offer.name}
              picture={<BotAvatar name={offer.name} size={30} />}
              name={offer.name}
              detail={[offer.id, standing(offer), offer.card].filter(Boolean).join(" · ")}
            >
              {actions?.(offer)}
            </Item>
          ))}
        </List>
      )}
      <p class="muted" role="status">
        {found?.offers.length === 0 ? t.none : !!found?.more && t.more(found.more)}
      </p>
    </Section>
  );
}
