import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";

export const aspects = localised<Record<Schemas["Difference"]["aspect"], string>>(
  {
    card: "Card",
    instructions: "Persona",
    model: "Model",
    tools: "Tools",
    skills: "Skills",
    knowledge: "Knowledge",
    memory: "Memory",
    enabled: "Enabled",
    rooms: "Rooms",
    people: "People",
    roles: "Roles",
    approvers: "Approvers",
    outside: "Other deployments",
  },
  {
    card: "名片",
    instructions: "人设",
    model: "模型",
    tools: "工具",
    skills: "技能",
    knowledge: "知识",
    memory: "记忆",
    enabled: "启用",
    rooms: "房间",
    people: "人员",
    roles: "角色",
    approvers: "审批人",
    outside: "其他部署",
  },
);

export const shared = localised(
  {
    all: "All bots",
    newBot: "New bot",
    disabled: "Disabled",
    demo: "The demo model",
    host: "Host",
    who: "Who may ask",
    anyone: "Anyone",
    delete: "Delete",
    version: (number: number) => `Version ${number}`,
    remove: (name: string) => `Remove ${name}`,
    saved: (number: number) => `Saved as version ${number}.`,
  },
  {
    all: "全部机器人",
    newBot: "新建机器人",
    disabled: "已停用",
    demo: "演示模型",
    host: "主机",
    who: "可使用者",
    anyone: "所有人",
    delete: "删除",
    version: (number: number) => `版本 ${number}`,
    remove: (name: string) => `移除 ${name}`,
    saved: (number: number) => `已保存为版本 ${number}。`,
  },
);

export const roles = localised<Record<string, string>>(
  { member: "Members", admin: "Admins", guest: "Guests", outsider: "Outsiders", anonymous: "Anonymous" },
  { member: "成员", admin: "管理员", guest: "访客", outsider: "外部人员", anonymous: "匿名者" },
);
