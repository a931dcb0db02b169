import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import { href } from "../../route";
import { Details } from "../parts/layout";
import { shared } from "./texts";

type Terms = Schemas["Contract"];

const targets = localised<Record<Terms["target"], string>>(
  {
    site: "A static site",
    server: "An app with a back end",
    program: "A command-line program",
    other: "Software that no host has a checker for",
  },
  { site: "静态网站", server: "带后端的应用", program: "命令行程序", other: "主机无法检查的软件" },
);

const proofs = localised<Record<Schemas["Feature"]["proof"], string>>(
  { behaviour: "Tried", content: "Checked only for content", none: "Unchecked" },
  { behaviour: "已实际操作验证", content: "只检查了内容", none: "未检查" },
);

const t = localised(
  {
    contract: "Contract",
    target: "Kind",
    features: "Features",
    checks: "Checks",
    bounds: "Bounds",
    usage: "Usage",
    build: "Build",
    test: "Tests",
    start: "Start",
    report: "Report",
    reportsTask: "The task that wrote it",
    open: (path: string) => `Open /${path}`,
    click: (on: string, _: string) => `click “${on}”`,
    fill: (on: string, text: string) => `type “${text}” into “${on}”`,
    expect: (text: string) => `It has to show “${text}”`,
    feature: (text: string) => `For “${text}”`,
  },
  {
    contract: "实施约定",
    target: "类型",
    features: "功能",
    checks: "验收检查",
    bounds: "安全边界",
    usage: "使用方法",
    build: "构建",
    test: "测试",
    start: "启动",
    report: "报告",
    reportsTask: "撰写它的任务",
    open: (path: string) => `打开 /${path}`,
    click: (on: string) => `点击“${on}”`,
    fill: (on: string, text: string) => `在“${on}”中输入“${text}”`,
    expect: (text: string) => `必须显示“${text}”`,
    feature: (text: string) => `对应功能“${text}”`,
  },
);

export function Contract({ contract, features }: { contract: Terms; features: Schemas["Feature"][] }) {
  const proven = (
    <ul class="console-terms">
      {features.map(({ text, proof }, index) => (
        <li key={index}>
          {text} <span class={`badge ${proof === "behaviour" ? "success" : "warning"}`}>{proofs[proof]}</span>
        </li>
      ))}
    </ul>
  );
  const checks = (
    <ol class="console-terms">
      {contract.checks.map((check, index) => (
        <Check key={index} check={check} />
      ))}
    </ol>
  );
  const report = contract.report && <a href={href("console", "tasks", contract.report)}>{t.reportsTask}</a>;
  return (
    <div class="panel stack">
      <h3>{t.contract}</h3>
      <Details
        of={[
          [t.target, targets[contract.target]],
          [t.features, features.length > 0 && proven],
          [t.checks, contract.checks.length > 0 && checks],
          [t.bounds, contract.bounds],
          [t.usage, contract.usage],
          [t.build, command(contract.build)],
          [t.test, command(contract.test)],
          [t.start, command(contract.start)],
          [shared.sandbox, contract.abilities.sandbox ?? shared.noSandbox],
          [t.report, report],
        ]}
      />
    </div>
  );
}

function Check({ check }: { check: Schemas["Check"] }) {
  const acts = [t.open(check.path), ...check.acts.map((act) => t[act.do](act.on, act.text))];
  return (
    <li>
      {check.name}
      {command(check.command) || <small>{acts.join(" → ")}</small>}
      {check.expect && <small>{t.expect(check.expect)}</small>}
      {check.feature && <small>{t.feature(check.feature)}</small>}
    </li>
  );
}

const command = (text: string) => text && <code class="console-command">{text}</code>;
