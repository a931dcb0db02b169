import { localised } from "../../preferences/language";
import { external } from "./ids";

export const titles = localised(
  {
    tasks: "Tasks",
    builds: "Builds",
    bots: "Bots",
    crews: "Crews",
    schedules: "Schedules",
    servers: "Tools",
    hosts: "Hosts",
    peers: "Peers",
    installations: "Installations",
    people: "People",
    facts: "Facts",
    audit: "Audit",
    usage: "Usage",
  },
  {
    tasks: "任务",
    builds: "构建",
    bots: "机器人",
    crews: "团队",
    schedules: "定时任务",
    servers: "工具",
    hosts: "主机",
    peers: "对等部署",
    installations: "安装",
    people: "人员",
    facts: "事实",
    audit: "审计",
    usage: "用量",
  },
);

export const words = localised(
  {
    bot: "Bot",
    person: "Person",
    platform: "Platform",
    task: "Task",
    time: "Time",
    calls: "Model calls",
    tokens: "Tokens",
    dollars: "Cost",
    unknown: "Unknown",
    none: "None",
    refresh: "Refresh",
    more: "Show more",
    further: "Search further back",
    noMatchYet: "No match among the latest records",
  },
  {
    bot: "机器人",
    person: "人员",
    platform: "平台",
    task: "任务",
    time: "时间",
    calls: "模型调用",
    tokens: "Token",
    dollars: "费用",
    unknown: "未知",
    none: "无",
    refresh: "刷新",
    more: "显示更多",
    further: "继续向前搜索",
    noMatchYet: "最近的记录中没有匹配项",
  },
);

const own = localised({ web: "Web chat" }, { web: "网页聊天" });

export const platformTitles = (): Record<string, string> => ({
  web: own.web,
  ...Object.fromEntries(external.value.map(({ name, title }) => [name, title])),
});

export const platformTitle = (name: string) => platformTitles()[name] ?? name;
