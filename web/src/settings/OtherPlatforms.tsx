import { Link } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../api/client";
import { useLinkMaking } from "../state/links";
import { fullTime } from "../texts/formats";
import { t } from "../texts/settings";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Section } from "../ui/List";
import { Secret } from "../ui/Secret";

export function OtherPlatforms() {
  const [made, setMade] = useState<Schemas["LinkCode"]>();
  const makeCode = (
    <Button small icon={Link} onClick={async () => setMade(await ok(api.POST("/api/v1/me/link-codes")))}>
      {t.linkIdentity}
    </Button>
  );
  return (
    <>
      <Section title={t.otherPlatforms} action={makeCode}>
        <p class="muted">{t.otherPlatformsLead}</p>
      </Section>
      {made && <NewCode made={made} onClose={() => setMade(undefined)} />}
    </>
  );
}

function NewCode({ made, onClose }: { made: Schemas["LinkCode"]; onClose: () => void }) {
  useLinkMaking();
  return (
    <Dialog title={t.linkIdentity} onClose={onClose}>
      <p class="muted">{t.codeLead(fullTime(made.expires_at))}</p>
      <Secret label={t.code} value={`link ${made.code}`} />
    </Dialog>
  );
}
