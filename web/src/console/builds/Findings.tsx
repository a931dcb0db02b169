import { CircleCheck, CircleDashed, CircleX } from "lucide-preact";
import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";
import "./builds.css";

type Finding = Schemas["Finding"];

const claims = localised<Record<string, string>>(
  {
    archive: "Its archives hold no secret, and no link that leaves them",
    readme: "It has a README",
    build: "It builds",
    start: "It starts",
    desktop: "It opens without errors at desktop size",
    phone: "It opens without errors at phone size",
  },
  {
    archive: "压缩包不含密钥，也没有指向外部的链接",
    readme: "附有 README",
    build: "能够构建",
    start: "能够启动",
    desktop: "在桌面尺寸下打开无错误",
    phone: "在手机尺寸下打开无错误",
  },
);

const topics = localised<Record<string, string>>(
  {
    archive: "Packing",
    readme: "The README",
    build: "The build",
    tests: "The tests",
    start: "The start",
    desktop: "The front page at desktop size",
    phone: "The front page at phone size",
    links: "The site's own links",
  },
  {
    archive: "打包",
    readme: "README 文件",
    build: "构建",
    tests: "测试",
    start: "启动",
    desktop: "桌面尺寸下的首页",
    phone: "手机尺寸下的首页",
    links: "站内链接",
  },
);

const t = localised(
  {
    check: (name: string) => `The check “${name}”`,
    content: (name: string) => `${name} (proves only content)`,
    tests: (count: number) => `Its tests pass (${count} counted)`,
    uncounted: "Its test command succeeds, which does not show that any test ran",
    links: (count: number) => `Its own links open without errors (${count} followed)`,
  },
  {
    check: (name: string) => `检查“${name}”`,
    content: (name: string) => `${name}（只能证明内容）`,
    tests: (count: number) => `测试通过（共计 ${count} 项）`,
    uncounted: "测试命令执行成功，但这不能说明运行过任何测试",
    links: (count: number) => `站内链接打开无错误（已跟踪 ${count} 个）`,
  },
);

export const verdicts = localised(
  { passed: "Passed", failed: "Failed", skipped: "Not run" },
  { passed: "通过", failed: "未通过", skipped: "未运行" },
);

const ICONS = { passed: CircleCheck, failed: CircleX, skipped: CircleDashed };

export function Findings({ of, label }: { of: Finding[]; label: string }) {
  return (
    <ul class="console-findings" aria-label={label}>
      {of.map((finding) => {
        const { about, passed, evidence, causes } = finding;
        const verdict = passed === null ? "skipped" : passed ? "passed" : "failed";
        const Icon = ICONS[verdict];
        return (
          <li key={about} class={verdict}>
            <Icon size={18} role="img" aria-label={verdicts[verdict]} />
            <div class="grow">
              {passed ? claim(finding) : topic(finding)}
              {causes.map(({ text, output }, index) => (
                <div key={index}>
                  {text}
                  {output && <pre class="console-command">{output}</pre>}
                </div>
              ))}
              {causes.length === 0 && evidence && <pre class="console-command">{evidence}</pre>}
            </div>
          </li>
        );
      })}
    </ul>
  );
}

/** What a finding that has passed shows, and no more. */
function claim({ about, name, proof, count }: Finding) {
  if (name !== null) return proof === "behaviour" ? name : t.content(name);
  if (about === "tests") return count ? t.tests(count) : t.uncounted;
  return about === "links" ? t.links(count) : (claims[about] ?? about);
}

const topic = ({ about, name }: Finding) => (name === null ? (topics[about] ?? about) : t.check(name));
