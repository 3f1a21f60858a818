// Package bedrock speaks Amazon Bedrock's ConverseStream protocol.
package bedrock

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"

	"github.com/axcrew/axcrew/agentd/internal/agent/model"
	"github.com/axcrew/axcrew/agentd/internal/agent/model/wire"
)

var endings = wire.Endings{
	Whole: "end_turn tool_use stop_sequence", Cut: "max_tokens model_context_window_exceeded", Blocked: "guardrail_intervened content_filtered",
}

// Complete implements [model.Provider].
func (p Provider) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Reply, error) {
	d := draft{wire.Draft{Stream: stream}}
	err := p.Call(ctx, wire.Untouched, func(ctx context.Context, transport *http.Client) error {
		client, err := p.client(ctx, transport)
		if err != nil {
			return err
		}
		res, err := client.ConverseStream(ctx, p.encode(req))
		if err != nil {
			return err
		}
		events := res.GetStream()
		for e := range events.Events() {
			d.take(e)
		}
		err = events.Close()
		if failure, ok := errors.AsType[smithy.APIError](err); ok {
			return wire.Failed(failure.ErrorCode() + ": " + failure.ErrorMessage())
		}
		return err
	})
	if err != nil {
		return model.Reply{}, err
	}
	return d.Reply(endings)
}

type draft struct{ wire.Draft }

func number(n *int32) int { return int(aws.ToInt32(n)) }

func (d *draft) take(e types.ConverseStreamOutput) {
	switch e := e.(type) {
	case *types.ConverseStreamOutputMemberContentBlockStart:
		if use, ok := e.Value.Start.(*types.ContentBlockStartMemberToolUse); ok {
			d.At(number(e.Value.ContentBlockIndex), wire.Call).Call = model.Call{ID: aws.ToString(use.Value.ToolUseId), Name: aws.ToString(use.Value.Name)}
		}
	case *types.ConverseStreamOutputMemberContentBlockDelta:
		d.add(number(e.Value.ContentBlockIndex), e.Value.Delta)
	case *types.ConverseStreamOutputMemberMessageStop:
		d.Ending = string(e.Value.StopReason)
	case *types.ConverseStreamOutputMemberMetadata:
		if u := e.Value.Usage; u != nil {
			read, written := number(u.CacheReadInputTokens), number(u.CacheWriteInputTokens)
			d.Usage = model.Usage{Input: number(u.InputTokens) + read + written, Cached: read, Written: written, Output: number(u.OutputTokens)}
		}
	}
}

func (d *draft) add(index int, delta types.ContentBlockDelta) {
	switch delta := delta.(type) {
	case *types.ContentBlockDeltaMemberText:
		d.Add(index, wire.Text, delta.Value)
	case *types.ContentBlockDeltaMemberToolUse:
		d.Add(index, wire.Call, aws.ToString(delta.Value.Input))
	case *types.ContentBlockDeltaMemberReasoningContent:
		switch b := d.At(index, wire.Thought); thought := delta.Value.(type) {
		case *types.ReasoningContentBlockDeltaMemberText:
			d.Add(index, wire.Thought, thought.Value)
		case *types.ReasoningContentBlockDeltaMemberSignature:
			b.Signature += thought.Value
		case *types.ReasoningContentBlockDeltaMemberRedactedContent:
			earlier, _ := base64.StdEncoding.DecodeString(b.Signature)
			b.Signature, b.Redacted = base64.StdEncoding.EncodeToString(append(earlier, thought.Value...)), true
		}
	}
}
