package s3

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"updraft/providers/internal/kit"
)

type notifications struct {
	EventBridgeConfiguration *eventBridge
	LambdaConfigurations     []functionNotification `cfn:",unordered" sdk:"LambdaFunctionConfigurations"`
	QueueConfigurations      []queueNotification    `cfn:",unordered"`
	TopicConfigurations      []topicNotification    `cfn:",unordered"`
}

type eventBridge struct {
	EventBridgeEnabled *bool
}

// trigger has one event, where the API has a list.
type trigger struct {
	Event  string `cfn:",required"`
	Filter *struct {
		S3Key struct {
			Rules []struct {
				Name  string  `cfn:",required"`
				Value *string `cfn:",required"`
			} `cfn:",required" by:"Name" sdk:"FilterRules"`
		} `cfn:",required" sdk:"Key"`
	}
}

type functionNotification struct {
	trigger
	Function string `cfn:",required" sdk:"LambdaFunctionArn"`
}

type queueNotification struct {
	trigger
	Queue string `cfn:",required" sdk:"QueueArn"`
}

type topicNotification struct {
	trigger
	Topic string `cfn:",required" sdk:"TopicArn"`
}

func (t trigger) events() []types.Event { return []types.Event{types.Event(t.Event)} }

func putNotifications(c *bucketCall) error {
	declared := kit.Or(c.Props.NotificationConfiguration, notifications{})
	configuration := kit.To[*types.NotificationConfiguration](declared)
	if bridge := declared.EventBridgeConfiguration; bridge != nil && !kit.Or(bridge.EventBridgeEnabled, true) {
		configuration.EventBridgeConfiguration = nil
	}
	for i, each := range declared.LambdaConfigurations {
		configuration.LambdaFunctionConfigurations[i].Events = each.events()
	}
	for i, each := range declared.QueueConfigurations {
		configuration.QueueConfigurations[i].Events = each.events()
	}
	for i, each := range declared.TopicConfigurations {
		configuration.TopicConfigurations[i].Events = each.events()
	}
	return kit.Err(c.Client.PutBucketNotificationConfiguration(c.Ctx, &s3.PutBucketNotificationConfigurationInput{
		Bucket: &c.ID, NotificationConfiguration: configuration,
	}))
}

// triggers splits a configuration by event. S3 returns "Prefix" for "prefix", so a rule is named as declared.
func triggers(c *bucketCall, events []types.Event, filter *types.NotificationConfigurationFilter) []trigger {
	declared := string(kit.DocumentOf(c.Props.NotificationConfiguration))
	all := make([]trigger, len(events))
	for i, event := range events {
		all[i].Event = string(event)
		if kit.Mirror(&all[i].Filter, filter); all[i].Filter == nil {
			continue
		}
		for j, rule := range all[i].Filter.S3Key.Rules {
			if !strings.Contains(declared, `"Name":"`+rule.Name+`"`) {
				all[i].Filter.S3Key.Rules[j].Name = strings.ToLower(rule.Name)
			}
		}
	}
	return all
}

func readNotifications(c *bucketCall, p *bucketProperties) error {
	// CDK sets a bucket's notifications by a custom resource.
	if c.MayHaveSibling("Custom::S3BucketNotifications") {
		p.NotificationConfiguration = c.Props.NotificationConfiguration
		return nil
	}
	out, err := c.Client.GetBucketNotificationConfiguration(c.Ctx, &s3.GetBucketNotificationConfigurationInput{Bucket: &c.ID})
	if err != nil {
		return err
	}
	live := &notifications{}
	declared, enabled := kit.Or(c.Props.NotificationConfiguration, notifications{}).EventBridgeConfiguration, out.EventBridgeConfiguration != nil
	if declared != nil && kit.Or(declared.EventBridgeEnabled, true) == enabled {
		live.EventBridgeConfiguration = declared
	} else if declared != nil || enabled {
		live.EventBridgeConfiguration = &eventBridge{&enabled}
	}
	for _, each := range out.LambdaFunctionConfigurations {
		for _, t := range triggers(c, each.Events, each.Filter) {
			live.LambdaConfigurations = append(live.LambdaConfigurations, functionNotification{t, aws.ToString(each.LambdaFunctionArn)})
		}
	}
	for _, each := range out.QueueConfigurations {
		for _, t := range triggers(c, each.Events, each.Filter) {
			live.QueueConfigurations = append(live.QueueConfigurations, queueNotification{t, aws.ToString(each.QueueArn)})
		}
	}
	for _, each := range out.TopicConfigurations {
		for _, t := range triggers(c, each.Events, each.Filter) {
			live.TopicConfigurations = append(live.TopicConfigurations, topicNotification{t, aws.ToString(each.TopicArn)})
		}
	}
	p.NotificationConfiguration = live
	return nil
}
