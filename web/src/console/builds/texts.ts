import type { Schemas } from "../../api/client";
import { localised } from "../../preferences/language";

export const modes = localised<Record<Schemas["Build"]["mode"], string>>(
  { source: "Source code", package: "Package", preview: "Preview", publication: "Publication" },
  { source: "源代码", package: "软件包", preview: "在线预览", publication: "已发布" },
);

export const shared = localised(
  {
    version: (number: number) => `Version ${number}`,
    titled: (name: string, number: number) => `${name}, version ${number}`,
    sandbox: "Sandbox",
    noSandbox: "None: a build can reach whatever the host's user can",
  },
  {
    version: (number: number) => `版本 ${number}`,
    titled: (name: string, number: number) => `${name}，版本 ${number}`,
    sandbox: "沙箱",
    noSandbox: "无：构建可以访问主机用户能访问的一切",
  },
);
