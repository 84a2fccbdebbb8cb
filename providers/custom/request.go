package custom

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// target is where requests go, and how long an answer may take.
type target struct {
	token   string
	topic   bool
	timeout time.Duration
}

func targetOf(properties providers.Properties, scope providers.Scope) (target, error) {
	token, topic, badToken := providers.ServiceToken(properties["ServiceToken"], scope.Region)
	timeout, badTimeout := providers.ServiceTimeout(properties["ServiceTimeout"])
	if err := cmp.Or(badToken, badTimeout); err != nil {
		return target{}, kit.Invalidf("%w", err)
	}
	return target{token, topic, timeout}, nil
}

// request is CloudFormation's custom resource request object.
type request struct {
	RequestType           string
	ServiceToken          string
	ResponseURL           string
	StackID               string `json:"StackId"`
	RequestID             string `json:"RequestId"`
	LogicalResourceID     string `json:"LogicalResourceId"`
	PhysicalResourceID    string `json:"PhysicalResourceId,omitempty"`
	ResourceType          string
	ResourceProperties    any
	OldResourceProperties any `json:",omitempty"`
}

func (x *exchange) request(responseURL string) ([]byte, error) {
	r := request{
		RequestType: x.requestType(), ServiceToken: x.token, ResponseURL: responseURL, StackID: x.req.StackID, RequestID: x.requestID(),
		LogicalResourceID: x.req.LogicalID, ResourceType: x.req.Type, ResourceProperties: stringified(x.properties()),
	}
	if x.req.Op != providers.Create {
		r.PhysicalResourceID = x.req.Prior.PhysicalID
	}
	if prior := x.req.Prior; x.req.Op == providers.Update {
		// Undoing an update that failed goes from what was attempted, so that the handler sees a change.
		if r.OldResourceProperties = stringified(prior.Properties); prior.Attempted != nil && reflect.DeepEqual(r.OldResourceProperties, r.ResourceProperties) {
			r.OldResourceProperties = stringified(prior.Attempted)
		}
	}
	// Shell handlers cut the URL out of the text, where an escaped & would break it.
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r)
	return []byte(strings.TrimSpace(text.String())), err
}

func (x *exchange) properties() providers.Properties {
	if x.req.Op == providers.Delete {
		return x.req.Prior.Properties
	}
	return x.req.Desired
}

func (x *exchange) requestType() string {
	return strings.ToUpper(string(x.req.Op[:1])) + string(x.req.Op[1:])
}

// requestID is the attempt's token, in the form of a version 4 UUID.
func (x *exchange) requestID() string {
	t := x.req.Token
	return t[:8] + "-" + t[8:12] + "-4" + t[13:16] + "-a" + t[17:20] + "-" + t[20:]
}

// stringified turns numbers and booleans into strings at every depth, as CloudFormation does.
func stringified(v any) any {
	switch v := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key, item := range v {
			out[key] = stringified(item)
		}
		return out
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = stringified(item)
		}
		return out
	case json.Number, bool:
		return fmt.Sprint(v)
	}
	return v
}
