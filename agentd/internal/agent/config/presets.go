package config

// A preset is a provider that needs no settings.
type preset struct {
	name    string
	api     API
	baseURL string
	// keyEnv names the variable that holds its key, if it takes one.
	keyEnv string
	// urlEnv names the variables that may replace baseURL.
	urlEnv string
	// model is used if none is named.
	model string
	// window is set where the host serves less than its models can take.
	window int
}

// presets are in the order in which one is chosen for a user who has several keys.
var presets = []preset{
	{"anthropic", Anthropic, "https://api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "claude-sonnet-5-5", 0},
	{"openai", Responses, "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-5.5", 0},
	{"google", Gemini, "https://generativelanguage.googleapis.com", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "gemini-3.5-flash", 0},
	{"deepseek", Chat, "https://api.deepseek.com", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL", "deepseek-flash", 0},
	{"xai", Chat, "https://api.x.ai/v1", "XAI_API_KEY", "", "grok-4.3", 0},
	{"mistral", Chat, "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "", "mistral-medium-latest", 0},
	{"kimi", Chat, "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "", "kimi-k2.7-code", 0},
	{"kimi-cn", Chat, "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", "", "kimi-k2.7-code", 0},
	{"kimi-coding", Anthropic, "https://api.kimi.com/coding", "KIMI_API_KEY", "", "kimi-for-coding", 0},
	{"minimax", Anthropic, "https://api.minimax.io/anthropic", "MINIMAX_API_KEY", "", "MiniMax-M3", 0},
	{"zai", Chat, "https://api.z.ai/api/coding/paas/v4", "ZAI_API_KEY", "", "glm-5.2", 0},
	{"xiaomi", Chat, "https://api.xiaomimimo.com/v1", "XIAOMI_API_KEY", "", "mimo-v2.5-pro", 0},
	{"openrouter", Chat, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "", "anthropic/claude-sonnet-5", 0},
	{"vercel", Chat, "https://ai-gateway.vercel.sh/v1", "AI_GATEWAY_API_KEY", "", "anthropic/claude-sonnet-5", 0},
	{"groq", Chat, "https://api.groq.com/openai/v1", "GROQ_API_KEY", "", "openai/gpt-oss-120b", 131_072},
	{"cerebras", Chat, "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", "", "gpt-oss-120b", 131_072},
	{"together", Chat, "https://api.together.ai/v1", "TOGETHER_API_KEY", "", "moonshotai/Kimi-K2.7-Code", 262_144},
	{"fireworks", Chat, "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", "", "accounts/fireworks/models/kimi-k2p7-code", 0},
	{"baseten", Chat, "https://inference.baseten.co/v1", "BASETEN_API_KEY", "", "moonshotai/Kimi-K2.7-Code", 202_720},
	{"nvidia", Chat, "https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY", "", "moonshotai/kimi-k2.6", 0},
	{"bedrock", Bedrock, "", "AWS_BEARER_TOKEN_BEDROCK", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "global.anthropic.claude-sonnet-5", 0},
	{"vertex", Vertex, "", "GOOGLE_CLOUD_API_KEY", "GOOGLE_VERTEX_BASE_URL", "gemini-3.5-flash", 0},
	{"codex", Codex, "https://chatgpt.com/backend-api/codex", "", "", "gpt-5.5", 272_000},
	{"workbuddy", WorkBuddy, "https://www.workbuddy.ai/v2", "", "", "", 0},
	{"workbuddy-cn", WorkBuddy, "https://copilot.tencent.com/v2", "", "", "", 0},
	{"azure", Azure, "", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_BASE_URL AZURE_OPENAI_ENDPOINT", "", 0},
	{"radius", Radius, "https://radius.pi.dev", "RADIUS_API_KEY", "RADIUS_BASE_URL", "", 0},
	// People have this token for other reasons, so it is never chosen unasked.
	{"huggingface", Chat, "https://router.huggingface.co/v1", "HF_TOKEN", "", "", 262_144},
	{"ollama", Chat, "http://127.0.0.1:11434/v1", "", "", "", 32_768},
	{"llamacpp", Chat, "http://127.0.0.1:8080/v1", "", "", "", 32_768},
	{"vllm", Chat, "http://127.0.0.1:8000/v1", "", "", "", 32_768},
	{"lmstudio", Chat, "http://127.0.0.1:1234/v1", "", "", "", 32_768},
}

// families has the most tokens of input that models take, by a part of their
// names. The first match counts. The figures are from models.dev.
var families = []struct {
	parts          string
	window, output int
}{
	{"claude-3", 200_000, 8192},
	{"claude-haiku claude-sonnet-4-5 claude-sonnet-4.5 claude-sonnet-4-0 claude-sonnet-4-2 claude-opus-4-5 claude-opus-4.5 claude-opus-4-1 claude-opus-4-0 claude-opus-4-2", 200_000, 32_000},
	{"claude-", 1_000_000, 32_000},
	{"gpt-4.1", 1_047_576, 0},
	{"gpt-4 -chat-latest", 128_000, 0},
	{"gpt-5.4-mini gpt-5.4-nano", 272_000, 0},
	{"gpt-5.4 gpt-5.5", 922_000, 0},
	{"gpt-5 gpt-6", 272_000, 0},
	{"gpt-oss", 131_072, 0},
	{"/o3 /o4", 200_000, 0},
	{"gemini- mimo-v2.5", 1_048_576, 0},
	{"deepseek-v4 deepseek-flash deepseek/deepseek-chat deepseek/deepseek-reasoner grok-4.3 grok-4.20 minimax-m3 glm-5.2 glm-5p2", 1_000_000, 0},
	{"kimi-k2 kimi-for-coding mistral-medium-latest mistral-large-latest", 262_000, 0},
	{"mistral-small-latest grok-", 256_000, 0},
	{"glm-5 glm-4.7 minimax-m2", 196_608, 0},
}
