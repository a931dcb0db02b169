import { ChartColumn } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, ok, type Schemas } from "../../api/client";
import { useLoad } from "../../api/useLoad";
import { localised } from "../../preferences/language";
import { Empty, Loaded } from "../../ui/states";
import { dollars } from "../parts/figures";
import { anyExternal } from "../parts/ids";
import { type Detail, Heading, Tiles } from "../parts/layout";
import { useNames } from "../parts/names";
import { titles, words } from "../parts/texts";
import { Bar, Bars, Columns, Figure, type Line } from "./charts";
import { MEASURES, type Measure, monthName, monthsUpTo, NOTHING } from "./measures";
import "./usage.css";

const t = localised(
  {
    hint: "What the models and agents have used. Months are counted in UTC, and AWS's own charges are not included.",
    month: "Month",
    measure: "Chart",
    cap: "Monthly cap",
    byMonth: "By month",
    chart: (measure: string) => `${measure} by month. The table below has the figures.`,
    figures: "Figures by month",
    byBot: "By bot",
    byPerson: "By person",
    empty: "No model has been called",
    emptyHint: "Usage appears here with the first answer.",
  },
  {
    hint: "模型和智能体的用量。月份按 UTC 计算，不含 AWS 自身的费用。",
    month: "月份",
    measure: "图表",
    cap: "每月上限",
    byMonth: "按月份",
    chart: (measure: string) => `每月${measure}。具体数字见下表。`,
    figures: "每月数据",
    byBot: "按机器人",
    byPerson: "按人员",
    empty: "还没有调用过模型",
    emptyHint: "第一次回答之后，用量会显示在这里。",
  },
);

export function Usage() {
  const thisMonth = new Date().toISOString().slice(0, 7);
  const [month, setMonth] = useState(thisMonth);
  const [chosen, choose] = useState<Measure>();
  const load = useLoad(() => ok(api.GET("/api/v1/usage", { params: { query: { month } } })), month);
  const measure = chosen ?? (load.data?.by_month.some((line) => line.dollars) ? "dollars" : "tokens");
  return (
    <>
      <Heading title={titles.usage} hint={t.hint} />
      <div class="console-filters console-narrow">
        <label class="field">
          <span>{t.month}</span>
          <select value={month} onChange={(event) => setMonth(event.currentTarget.value)}>
            {monthsUpTo(thisMonth)
              .reverse()
              .map((each) => (
                <option key={each} value={each}>
                  {monthName(each)}
                </option>
              ))}
          </select>
        </label>
        <label class="field">
          <span>{t.measure}</span>
          <select value={measure} onChange={(event) => choose(event.currentTarget.value as Measure)}>
            {MEASURES.map((each) => (
              <option key={each} value={each}>
                {words[each]}
              </option>
            ))}
          </select>
        </label>
      </div>
      <Loaded load={load}>
        {(usage) =>
          usage.by_month.length ? (
            <Report usage={usage} measure={measure} />
          ) : (
            <Empty icon={ChartColumn} title={t.empty}>
              <p>{t.emptyHint}</p>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

/** A peer's caller has no name here, and keeps the whole of their identity. */
const idOf = (identity: string) => identity.replace(new RegExp(`^(web|${anyExternal()}):`), "");

function Report({ usage, measure }: { usage: Schemas["Usage"]; measure: Measure }) {
  const names = useNames(usage.by_person.map(({ person }) => idOf(person)));
  const costOf = (month: string) => usage.by_month.find((line) => line.month === month) ?? NOTHING;
  const total = costOf(usage.month);
  const ranked = (lines: Line[]) => lines.sort((one, other) => (other.cost[measure] ?? 0) - (one.cost[measure] ?? 0));
  const bots = ranked(usage.by_bot.map((cost) => ({ name: cost.bot, cost })));
  const people = ranked(usage.by_person.map((cost) => ({ name: names.person(idOf(cost.person)), cost })));
  const months = usage.by_month.map((cost) => ({ name: monthName(cost.month), cost })).reverse();
  const cap = usage.cap_dollars;
  const capped = cap !== null && (
    <>
      {dollars(cap)}
      <Bar share={cap ? (total.dollars ?? 0) / cap : 1} />
    </>
  );
  return (
    <>
      <Tiles
        of={[
          ...MEASURES.map((each): Detail => [words[each], <Figure key={each} cost={total} measure={each} />]),
          [t.cap, capped || words.none],
        ]}
      />
      <div class="panel stack">
        <h3>{t.byMonth}</h3>
        <Columns
          label={t.chart(words[measure])}
          lines={monthsUpTo(usage.month).map((month) => ({ name: month, cost: costOf(month) }))}
          measure={measure}
        />
        <details class="console-folded">
          <summary>{t.figures}</summary>
          <Bars label={t.figures} heading={t.month} lines={months} measure={measure} />
        </details>
      </div>
      {total.calls > 0 && (
        <div class="console-pair">
          <div class="stack">
            <h3>{t.byBot}</h3>
            <Bars label={t.byBot} heading={words.bot} lines={bots} measure={measure} />
          </div>
          <div class="stack">
            <h3>{t.byPerson}</h3>
            <Bars label={t.byPerson} heading={words.person} lines={people} measure={measure} />
          </div>
        </div>
      )}
    </>
  );
}
