package provider

import "github.com/axcrew/axcrew/agentd/internal/agent/config"

// A protocol gives one conversation in a vendor's own terms. In whole, the model
// thinks, says "Let me", and calls f({"a":1}) and g(), using 100 tokens of input
// (60 cached) and 20 of output. All that is for its own eyes only contains "SIG".
type protocol struct {
	api config.API
	// model, path and key describe the request; a key is "Header: prefix".
	model, path, key string
	// whole is its events up to the last, which is ended with the reason in place of END.
	whole                  []string
	ended                  string
	finished, cut, blocked string
	failure, overflow      string
	// sent holds what the next request must have, in order.
	sent []string
	// effort and cache are parts of every request.
	effort, cache string
}

var messages = protocol{
	api: config.Anthropic, model: "claude-sonnet-5", path: "/v1/messages", key: "X-Api-Key: ",
	whole: []string{
		`{"type":"message_start","message":{"usage":{"input_tokens":30,"cache_read_input_tokens":60,"cache_creation_input_tokens":10,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SIG1"}}`,
		`{"type":"ping"}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Let "}}`,
		`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"me"}}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"redacted_thinking","data":"SIG2"}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"c1","name":"f","input":{}}}`,
		`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"a\""}}`,
		`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":":1}"}}`,
		`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"c2","name":"g","input":{}}}`,
	},
	ended:    `{"type":"message_delta","delta":{"stop_reason":"END"},"usage":{"output_tokens":20}}`,
	finished: "tool_use", cut: "max_tokens", blocked: "refusal",
	failure:  `error {"type":"error","error":{"type":"api_error","message":"melted"}}`,
	overflow: `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9 tokens > 8 maximum"}}`,
	sent: []string{
		`{"content":[{"signature":"SIG1","thinking":"Hmm","type":"thinking"},{"text":"Let me","type":"text"},{"data":"SIG2","type":"redacted_thinking"},` +
			`{"id":"c1","input":{"a":1},"name":"f","type":"tool_use"},{"id":"c2","input":{},"name":"g","type":"tool_use"}],"role":"assistant"},{"content":[{"tool_use_id":"c1"`,
		`{"source":{"data":"eA==","media_type":"image/png","type":"base64"},"type":"image"}],"type":"tool_result"}`, `"tool_use_id":"c2"`, `"is_error":true`,
		`"cache_control":{"type":"ephemeral"}`, `"type":"tool_result"}],"role":"user"}]`, `"input_schema":{"type":"object"}`,
	},
	effort: `"output_config":{"effort":"high"},"system":[{"text":"Be brief","cache_control":{"type":"ephemeral"},"type":"text"}],"thinking":{"display":"summarized","type":"adaptive"}`,
	cache:  `"cache_control":{"type":"ephemeral"},"type":"text"}],"role":"user"}]`,
}

var completions = protocol{
	api: config.Chat, model: "m", path: "/chat/completions", key: "Authorization: Bearer ",
	whole: []string{
		`{"choices":[{"delta":{"reasoning_content":"Hmm"}}]}`,
		`{"choices":[{"delta":{"content":"Let "}}]}`,
		`{"choices":[{"delta":{"content":[{"type":"text","text":"me"}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c1","function":{"name":"f","arguments":"{\"a\":1}"},"extra_content":{"google":{"thought_signature":"SIG1"}}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"c2","function":{"name":"g"}}]}}]}`,
	},
	ended:    `{"choices":[{"delta":{},"finish_reason":"END"}],"usage":{"prompt_tokens":100,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":60}}}`,
	finished: "tool_calls", cut: "length", blocked: "content_filter",
	failure:  `{"error":{"message":"melted"}}`,
	overflow: `{"error":{"message":"This model's maximum context length is 8 tokens."}}`,
	sent: []string{
		`"name":"f","arguments":"{\"a\":1}"},"extra_content":{"google":{"thought_signature":"SIG1"}}},` +
			`{"type":"function","id":"c2","function":{"name":"g","arguments":"{}"}}],"reasoning_content":"Hmm"`,
		`"tool_call_id":"c1"`, `"tool_call_id":"c2"`, `"url":"data:image/png;base64,eA=="`,
	},
	effort: `"reasoning_effort":"high"`,
}

var items = protocol{
	api: config.Responses, model: "gpt-5", path: "/responses", key: "Authorization: Bearer ",
	whole: []string{
		`{"type":"response.reasoning_summary_text.delta","output_index":0,"delta":"Hmm"}`,
		`{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"SIG1"}}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"Let "}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"me"}`,
		`{"type":"response.output_item.done","output_index":1,"item":{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"Let me"}]}}`,
		`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{\"a\":1}"}`,
		`{"type":"response.output_item.done","output_index":2,"item":{"type":"function_call","id":"fc_1","call_id":"c1","name":"f","arguments":"{\"a\":1}"}}`,
		`{"type":"response.output_item.done","output_index":3,"item":{"type":"function_call","id":"fc_2","call_id":"c2","name":"g","arguments":""}}`,
	},
	ended:    `{"response":{"usage":{"input_tokens":100,"output_tokens":20,"input_tokens_details":{"cached_tokens":60}},END"}`,
	finished: `"error":null},"type":"response.completed`,
	cut:      `"incomplete_details":{"reason":"max_output_tokens"}},"type":"response.incomplete`,
	blocked:  `"incomplete_details":{"reason":"content_filter"}},"type":"response.incomplete`,
	failure:  `{"type":"response.failed","response":{"error":{"code":"server_error","message":"melted"}}}`,
	overflow: `{"error":{"message":"Your input exceeds the context window of this model.","code":"context_length_exceeded"}}`,
	sent: []string{
		`"store":false`,
		`{"summary":[],"encrypted_content":"SIG1","type":"reasoning"},{"content":[{"text":"Let me","type":"output_text"}],"phase":"commentary","role":"assistant","type":"message"},` +
			`{"arguments":"{\"a\":1}","call_id":"c1","name":"f","type":"function_call"}`,
		`{"image_url":"data:image/png;base64,eA==","type":"input_image"}`, `{"output":"two","call_id":"c2","type":"function_call_output"}`, `"strict":false`,
	},
	effort: `"reasoning":{"effort":"high"}`, cache: `"prompt_cache_key":"`,
}

var contents = protocol{
	api: config.Gemini, model: "gemini-3", path: "/v1beta/models/gemini-3:streamGenerateContent?alt=sse", key: "X-Goog-Api-Key: ",
	whole: []string{
		`{"candidates":[{"content":{"role":"model","parts":[{"text":"Hmm","thought":true},{"text":"Let "}]}}]}`,
		`{"candidates":[{"content":{"role":"model","parts":[{"text":"me"}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"c1","name":"f","args":{"a":1}},"thoughtSignature":"SIG1"},{"functionCall":{"name":"g"}}]}}]}`,
	},
	ended: `{"candidates":[{"content":{"parts":[{"text":""}]},"finishReason":"END"}],` +
		`"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":15,"thoughtsTokenCount":5}}`,
	finished: "STOP", cut: "MAX_TOKENS", blocked: "SAFETY",
	failure:  `{"error":{"code":503,"message":"melted","status":"UNAVAILABLE"}}`,
	overflow: `{"error":{"code":400,"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}`,
	sent: []string{
		`{"parts":[{"text":"Let me"},{"functionCall":{"args":{"a":1},"id":"c1","name":"f"},"thoughtSignature":"SIG1"},{"functionCall":{"name":"g"}}],"role":"model"},` +
			`{"parts":[{"functionResponse":{"id":"c1","name":"f","response":{"output":"one"}}},{"functionResponse":{"name":"g","response":{"error":"two"}}}],"role":"user"}`,
		`{"inlineData":{"data":"eA==","mimeType":"image/png"}}`, `"parametersJsonSchema":{"type":"object"}`,
	},
	effort: `"thinkingLevel":"HIGH"`,
}

var converse = protocol{
	api: config.Bedrock, model: "eu/anthropic.claude-v1:0", path: "/model/eu%2Fanthropic.claude-v1%3A0/converse-stream", key: "Authorization: Bearer ",
	whole: []string{
		`messageStart {"role":"assistant"}`,
		`contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"Hmm"}}}`,
		`contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"signature":"SIG1"}}}`,
		`contentBlockDelta {"contentBlockIndex":1,"delta":{"reasoningContent":{"redactedContent":"SIG2"}}}`,
		`contentBlockDelta {"contentBlockIndex":2,"delta":{"text":"Let me"}}`,
		`contentBlockStart {"contentBlockIndex":3,"start":{"toolUse":{"toolUseId":"c1","name":"f"}}}`,
		`contentBlockDelta {"contentBlockIndex":3,"delta":{"toolUse":{"input":"{\"a\":1}"}}}`,
		`contentBlockStart {"contentBlockIndex":4,"start":{"toolUse":{"toolUseId":"c2","name":"g"}}}`,
	},
	ended:    `messageStop {"stopReason":"END"}` + "\n" + `metadata {"usage":{"inputTokens":40,"cacheReadInputTokens":60,"outputTokens":20}}`,
	finished: "tool_use", cut: "max_tokens", blocked: "guardrail_intervened",
	failure:  `error {"message":"melted"}`,
	overflow: `{"message":"Input is too long for requested model."}`,
	sent: []string{
		`[{"reasoningContent":{"reasoningText":{"signature":"SIG1","text":"Hmm"}}},{"reasoningContent":{"redactedContent":"SIG2"}},{"text":"Let me"},{"toolUse":{"input":{"a":1},"name":"f","toolUseId":"c1"}}`,
		`{"toolResult":{"content":[{"text":"one"},{"image":{"format":"png","source":{"bytes":"eA=="}}}],"toolUseId":"c1"}},{"toolResult":{"content":[{"text":"two"}],"toolUseId":"c2"`,
		`"inputSchema":{"json":{"type":"object"}}`,
	},
	effort: `"additionalModelRequestFields":{"thinking":{"display":"summarized","type":"adaptive"}`, cache: `{"cachePoint":{"type":"default"}}`,
}

var pi = protocol{
	api: config.Radius, model: "m", path: "/named/messages", key: "Authorization: Bearer ",
	whole: []string{
		`{"type":"thinking_delta","contentIndex":0,"delta":"Hmm"}`,
		`{"type":"thinking_end","contentIndex":0,"content":"Hmm","contentSignature":"SIG1"}`,
		`{"type":"text_delta","contentIndex":1,"delta":"Let me"}`,
		`{"type":"text_end","contentIndex":1,"content":"Let me"}`,
		`{"type":"toolcall_end","contentIndex":2,"toolCall":{"type":"toolCall","id":"c1","name":"f","arguments":{"a":1}}}`,
		`{"type":"toolcall_end","contentIndex":3,"toolCall":{"type":"toolCall","id":"c2","name":"g","arguments":{}}}`,
	},
	ended:    `{"type":"done","reason":"END","usage":{"input":40,"cacheRead":60,"output":20}}`,
	finished: "toolUse", cut: "length",
	failure:  `{"type":"error","reason":"error","errorMessage":"melted"}`,
	overflow: `{"error":{"message":"prompt is too long"}}`,
	sent: []string{
		`"toolsAdded":[{"name":"f"`, `[{"type":"thinking","thinking":"Hmm","thinkingSignature":"SIG1"},{"type":"text","text":"Let me"},{"type":"toolCall","id":"c1","name":"f","arguments":{"a":1}}`,
		`{"type":"image","mimeType":"image/png","data":"eA=="}`, `"toolCallId":"c2","toolName":"g","isError":true`,
	},
	effort: `"reasoning":"high"`,
}

func (p protocol) as(api config.API, path, key string) protocol {
	p.api, p.path, p.key = api, path, key
	return p
}

var protocols = []protocol{
	messages, completions, items, contents, converse, pi,
	items.as(config.Azure, "/openai/v1/responses", "Api-Key: "),
	items.as(config.Codex, items.path, items.key),
	completions.as(config.WorkBuddy, completions.path, completions.key),
	contents.as(config.Vertex, "/v1/publishers/google/models/gemini-3:streamGenerateContent?alt=sse", contents.key),
}
