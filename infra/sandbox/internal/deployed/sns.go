package deployed

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/google/uuid"

	"updraft/infra/sandbox/internal/wire"
)

// publish delivers a message to the topic's functions, and leaves its other subscribers to the account.
func (f *Functions) publish(c *wire.Call) *wire.Response {
	ctx, form := c.Request.Context(), c.Form()
	type subscription struct{ SubscriptionArn, Protocol, Endpoint string }
	var functions []subscription
	others := false
	for query := (url.Values{"Action": {"ListSubscriptionsByTopic"}, "Version": {"2010-03-31"}, "TopicArn": form["TopicArn"]}); ; {
		var page struct {
			Subscriptions []subscription `xml:"ListSubscriptionsByTopicResult>Subscriptions>member"`
			NextToken     string         `xml:"ListSubscriptionsByTopicResult>NextToken"`
		}
		if r := f.cfg.Account(wire.NewQuery(ctx, "sns", query)); !r.OK() || xml.Unmarshal(r.Body, &page) != nil {
			return f.cfg.Account(c)
		}
		for _, s := range page.Subscriptions {
			if s.Protocol == "lambda" {
				functions = append(functions, s)
			} else {
				others = true
			}
		}
		if page.NextToken == "" {
			break
		}
		query.Set("NextToken", page.NextToken)
	}
	// With only functions to reach, the account is not told: moto would try to run them in Docker.
	id := uuid.NewString()
	r := c.Result(wire.Element("MessageId", id))
	if others || len(functions) == 0 {
		if r = f.cfg.Account(c); !r.OK() {
			return r
		}
	}
	for _, s := range functions {
		event := wire.JSON(events.SNSEvent{Records: []events.SNSEventRecord{{
			EventVersion: "1.0", EventSource: "aws:sns", EventSubscriptionArn: s.SubscriptionArn,
			SNS: events.SNSEntity{Type: "Notification", MessageID: id, TopicArn: form.Get("TopicArn"),
				Subject: form.Get("Subject"), Message: form.Get("Message"), Timestamp: time.Now().UTC()},
		}}}).Body
		call := wire.New(ctx, "lambda", http.MethodPost, functionsPath, event, "X-Amz-Invocation-Type", "Event")
		if delivered := f.invoke(call, s.Endpoint); delivered != nil && !delivered.OK() {
			f.cfg.Logf("a message of %s was not delivered: %s", form.Get("TopicArn"), delivered.Body)
		}
	}
	return r
}
