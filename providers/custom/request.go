package custom

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// longestTimeout is both the default and the most that ServiceTimeout can be.
const longestTimeout = time.Hour

// service is where requests go, and how long an answer may take.
type service struct {
	token   string
	topic   bool
	timeout time.Duration
}

func serviceOf(properties providers.Properties, scope providers.Scope) (service, error) {
	s := service{timeout: longestTimeout}
	s.token, _ = properties["ServiceToken"].(string)
	target, err := arn.Parse(s.token)
	s.topic = target.Service == "sns"
	switch {
	case err != nil || !s.topic && (target.Service != "lambda" || !strings.HasPrefix(target.Resource, "function:")):
		return s, kit.Invalidf("ServiceToken is %v, which is not the ARN of a Lambda function or an SNS topic. For a function, use Fn::GetAtt with Arn", properties["ServiceToken"])
	case target.Region != scope.Region:
		return s, kit.Invalidf("ServiceToken is in the region %s, and must be in the stack's, %s", target.Region, scope.Region)
	}
	if given := properties["ServiceTimeout"]; given != nil {
		seconds, err := strconv.Atoi(fmt.Sprint(given))
		if err != nil || seconds < 1 || seconds > int(longestTimeout.Seconds()) {
			return s, kit.Invalidf("ServiceTimeout is %v, and must be a whole number of seconds from 1 to 3600", given)
		}
		s.timeout = time.Duration(seconds) * time.Second
	}
	return s, nil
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
