// All that the page says, in English and Chinese.

const WORDS = {
  otherLanguage: ["中文", "English"],
  running: ["Running", "运行中"],
  catchingUp: ["Catching up on labels", "正在追赶标注"],
  needsLabels: ["Needs labels", "需要标注"],
  stuck: ["Stuck", "已卡住"],
  silent: ["No answer", "无响应"],
  throughput: ["Throughput", "吞吐量"],
  messagesPerSecond: ["messages/s", "条消息/秒"],
  labelsPerSecond: ["$1 labels/s", "$1 条标注/秒"],
  lag: ["Lag", "积压"],
  messages: ["messages", "条消息"],
  labels: ["$1 labels", "$1 条标注"],
  noLag: ["no reading from Kafka", "没有来自 Kafka 的读数"],
  error: ["Error on new labels", "新标注上的错误率"],
  logLoss: ["log loss $1", "对数损失 $1"],
  noError: ["no labels judged yet", "尚无可评估的标注"],
  minutesAgo: ["$1 min ago", "$1 分钟前"],
  now: ["now", "现在"],
  learned: ["Labels since start", "启动以来的标注"],
  memory: ["Model memory", "模型内存"],
  checkpoint: ["Last checkpoint", "上次检查点"],
  deadLetters: ["Dead letters", "死信"],
  driftAlarms: ["Drift alarms", "漂移警报"],
  tryOne: ["Try a message", "试一条消息"],
  placeholder: ["Type or paste a message", "输入或粘贴一条消息"],
  notReady: ["No verdict until two classes have five labels each.", "两个类别各有五条标注后才能判断。"],
  noEvidence: ["Nothing in it is known, so the prior answers.", "其中没有已知特征，按先验作答。"],
  legend: ["Blue speaks for $1, orange for $2.", "蓝色支持 $1，橙色支持 $2。"],
  labelAs: ["Label it", "标注为"],
  otherLabel: ["other…", "其他…"],
  uncertain: ["Uncertain messages", "不确定的消息"],
  keys: ["1–9 labels, j and k move", "按 1–9 标注，j 和 k 移动"],
  readOnly: ["read-only", "只读"],
  nothing: ["None yet. They appear as messages are predicted.", "暂无。预测消息时会在此出现。"],
  stored: ["Stored as $1.", "已保存为 $1。"],
  notStored: ["Not stored: $1", "未保存：$1"],
};

export let language = localStorage.language ?? (navigator.language.startsWith("zh") ? "zh" : "en");

export function switchLanguage() {
  language = localStorage.language = language === "zh" ? "en" : "zh";
}

export function say(name, ...values) {
  return WORDS[name][Number(language === "zh")].replace(/\$(\d)/g, (_, place) => values[place - 1]);
}

export function number(value) {
  const notation = value >= 1e6 ? "compact" : "standard";
  const maximumFractionDigits = value < 10 || value >= 1e6 ? 1 : 0;
  return value.toLocaleString(language, { notation, maximumFractionDigits });
}

export function percent(share, digits = 1) {
  return `${(100 * share).toFixed(digits)}%`;
}

export function ago(seconds) {
  const [size, unit] = seconds < 90 ? [1, "second"] : seconds < 5400 ? [60, "minute"] : [3600, "hour"];
  return new Intl.RelativeTimeFormat(language).format(-Math.max(1, Math.round(seconds / size)), unit);
}
