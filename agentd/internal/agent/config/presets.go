package config

import "github.com/axcrew/axcrew/agentd/internal/agent/model/catalog"

// A preset is a provider that needs no settings.
type preset struct {
	name    string
	api     API
	baseURL string
	// keyEnv names the variable that holds its key, if it takes one.
	keyEnv string
	// urlEnv names the variables that may replace baseURL.
	urlEnv string
}

// model is used if none is named.
func (p preset) model() string { return catalog.Default(p.name) }

// presets are in the order in which one is chosen for a user who has several keys.
var presets = []preset{
	{"anthropic", Anthropic, "https://api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"},
	{"openai", Responses, "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"},
	{"google", Gemini, "https://generativelanguage.googleapis.com", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
	{"deepseek", Chat, "https://api.deepseek.com", "DEEPSEEK_API_KEY", "DEEPSEEK_BASE_URL"},
	{"xai", Chat, "https://api.x.ai/v1", "XAI_API_KEY", ""},
	{"mistral", Chat, "https://api.mistral.ai/v1", "MISTRAL_API_KEY", ""},
	{"kimi", Chat, "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", ""},
	{"kimi-cn", Chat, "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", ""},
	{"kimi-coding", Anthropic, "https://api.kimi.com/coding", "KIMI_API_KEY", ""},
	{"minimax", Anthropic, "https://api.minimax.io/anthropic", "MINIMAX_API_KEY", ""},
	{"zai", Chat, "https://api.z.ai/api/coding/paas/v4", "ZAI_API_KEY", ""},
	{"xiaomi", Chat, "https://api.xiaomimimo.com/v1", "XIAOMI_API_KEY", ""},
	{"openrouter", Chat, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", ""},
	{"vercel", Chat, "https://ai-gateway.vercel.sh/v1", "AI_GATEWAY_API_KEY", ""},
	{"groq", Chat, "https://api.groq.com/openai/v1", "GROQ_API_KEY", ""},
	{"cerebras", Chat, "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", ""},
	{"together", Chat, "https://api.together.ai/v1", "TOGETHER_API_KEY", ""},
	{"fireworks", Chat, "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", ""},
	{"baseten", Chat, "https://inference.baseten.co/v1", "BASETEN_API_KEY", ""},
	{"nvidia", Chat, "https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY", ""},
	{"bedrock", Bedrock, "", "AWS_BEARER_TOKEN_BEDROCK", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"},
	{"vertex", Vertex, "", "GOOGLE_CLOUD_API_KEY", "GOOGLE_VERTEX_BASE_URL"},
	{"codex", Codex, "https://chatgpt.com/backend-api/codex", "", ""},
	{"workbuddy", WorkBuddy, "https://www.workbuddy.ai/v2", "", ""},
	{"workbuddy-cn", WorkBuddy, "https://copilot.tencent.com/v2", "", ""},
	{"azure", Azure, "", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_BASE_URL AZURE_OPENAI_ENDPOINT"},
	{"radius", Radius, "https://radius.pi.dev", "RADIUS_API_KEY", "RADIUS_BASE_URL"},
	// People have this token for other reasons, so it is never chosen unasked.
	{"huggingface", Chat, "https://router.huggingface.co/v1", "HF_TOKEN", ""},
	{"ollama", Chat, "http://127.0.0.1:11434/v1", "", ""},
	{"llamacpp", Chat, "http://127.0.0.1:8080/v1", "", ""},
	{"vllm", Chat, "http://127.0.0.1:8000/v1", "", ""},
	{"lmstudio", Chat, "http://127.0.0.1:1234/v1", "", ""},
}
