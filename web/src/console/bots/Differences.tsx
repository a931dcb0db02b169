import { api, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { nameOf } from "../../state/people";
import { Loaded } from "../../ui/states";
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
  return (
    <Loaded load={load}>
      {({ differences }) => (
        <>
          {differences.map(({ aspect, file, lines, cut }) => (
            <figure key={aspect + file} class="console-difference">
              <figcaption>{[aspects[aspect], file].filter(Boolean).join(" · ")}</figcaption>
              {lines.map((line, index) => (
                <Line
                  key={index}
                  mark={line.mark}
                  text={isOfPeople(aspect) ? nameOf(line.text, line.text) : line.text}
                />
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
