import { localised } from "../preferences/language";

const MODEL = `
\`\`\`
models:
  default:
    provider: openai
    name: your-model
    api_key: \${OPENAI_API_KEY}
\`\`\``;

export const t = localised(
  {
    welcome: "Welcome",
    askName: "Welcome! What should people and bots call you?",
    later: "Later",
    demo: "A demo model is answering. Set up a real one",
    steps: [
      "Run `threadcrew init`. It writes `threadcrew.yaml`, unless you have one already.",
      `Name a model in it, of \`openai\`, \`anthropic\` or \`bedrock\`. For your own server, add \`base_url\`.${MODEL}`,
      "Run `threadcrew apply`, and then `threadcrew doctor`, which tries the model.",
    ],
    platform: "For a first platform, run `threadcrew connect slack`, or name another. It walks you through.",
    onAws: "For a stack on AWS, add `--stack NAME` to each command but the first.",
  },
  {
    welcome: "欢迎",
    askName: "欢迎！成员和机器人该怎么称呼你？",
    later: "以后再说",
    demo: "当前由演示模型回答。配置真实模型",
    steps: [
      "运行 `threadcrew init`。如果还没有 `threadcrew.yaml`，它会生成一份。",
      `在其中填写 \`openai\`、\`anthropic\` 或 \`bedrock\` 的模型。使用自己的服务器时，加上 \`base_url\`。${MODEL}`,
      "运行 `threadcrew apply`，再运行 `threadcrew doctor` 试用该模型。",
    ],
    platform: "要接入第一个平台，请运行 `threadcrew connect slack`（或其他平台的名称）并按提示操作。",
    onAws: "部署在 AWS 上时，除第一条外，每条命令都要加上 `--stack NAME`。",
  },
);
