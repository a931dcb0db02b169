import { localised } from "../preferences/language";

export const t = localised(
  {
    title: "Guests' bots",
    botsFor: (guest: string) => `Bots for ${guest}`,
    none: "No bots",
    used: (spent: number, budget: number) => `$${spent.toFixed(2)} of $${budget.toFixed(2)}`,
    lead: "The guest can use these bots' documents and tools in this room. A write needs one of the bot's approvers, or an owner. Plans need the concierge.",
    budget: "Budget a month, in dollars",
    anAmount: "Give an amount, such as 5 or 2.50.",
    withdraw: "Take all away",
  },
  {
    title: "访客可用的机器人",
    botsFor: (guest) => `${guest}可用的机器人`,
    none: "没有机器人",
    used: (spent, budget) => `已用 $${spent.toFixed(2)}，共 $${budget.toFixed(2)}`,
    lead: "访客可以在此房间使用这些机器人的文档和工具。写操作需要机器人的审批人或所有者批准。制定计划需要管家。",
    budget: "每月预算（美元）",
    anAmount: "请输入金额，例如 5 或 2.50。",
    withdraw: "全部收回",
  },
);
