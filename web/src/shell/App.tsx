import { me } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Redeem } from "../entrance/Redeem";
import { SignedOut } from "../entrance/SignedOut";
import { NoFile } from "../files/NoFile";
import { path } from "../route";
import { identify } from "../state/session";
import { Failed, Loading } from "../ui/states";
import { Toasts } from "../ui/toasts";
import { Workspace } from "./Workspace";
import "./shell.css";

export function App() {
  return (
    <>
      <Screen />
      <Toasts />
    </>
  );
}

function Screen() {
  const { error, reload } = useLoad(identify);
  const [page, argument = ""] = path.value;
  if (page === "no-file") return <NoFile code={argument} />;
  if (me.value === undefined) {
    return <main class="screen">{error ? <Failed error={error} onRetry={reload} /> : <Loading />}</main>;
  }
  if (page === "enter" || page === "join") return <Redeem key={argument} code={argument} isNew={page === "join"} />;
  return me.value ? <Workspace /> : <SignedOut refusal={page === "refused" ? argument : undefined} />;
}
