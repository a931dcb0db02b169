import { api, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { Loaded } from "../../ui/states";
import { useNames } from "../parts/names";
import { aspects } from "./texts";

const t = localised(
  { same: "The two versions are alike.", cut: "Not all of it is shown." },
  { same: "两个版本相同。", cut: "未显示全部内容。" },
);

export function Differences({ bot, since, version }: { bot: string; since: number; version: number }) {
  const params = { path: { bot, version }, query: { since } };
  const load = useLoad(
    () => ok(api.GET("/api/v1/bots/{bot}/versions/{version}/differences", { params })),
    `${since}-${version}`,
  );
  const ofPeople = load.data?.differences.filter(({ aspect }) => isOfPeople(aspect)) ?? [];
  const names = useNames(ofPeople.flatMap(({ lines }) => lines.map(({ text }) => text)));
  const named = (aspect: string, text: string) =>
    isOfPeople(aspect) ? names.person(text) : (aspect === "rooms" && names.roomsById[text]) || text;
  return (
    <Loaded load={load}>
      {({ differences }) => (
        <>
          {differences.map(({ aspect, file, lines, cut }) => (
            <figure key={aspect + file} class="console-difference">
              <figcaption>{[aspects[aspect], file].filter(Boolean).join(" · ")}</figcaption>
              {lines.map((line, index) => (
                <Line key={index} mark={line.mark} text={named(aspect, line.text)} />
              ))}
              {cut && <small>{t.cut}</small>}
            </figure>
          ))}
          {differences.length === 0 && <p class="muted">{t.same}</p>}
        </>
      )}
    </Loaded>
  );
}

const isOfPeople = (aspect: string) => aspect === "people" || aspect === "approvers";

function Line({ mark, text }: Schemas["DifferingLine"]) {
  if (mark === "added") return <ins>{text}</ins>;
  if (mark === "removed") return <del>{text}</del>;
  return <p>{mark === "gap" ? "⋯" : text}</p>;
}
