package ec2

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type ingressProperties struct {
	ingressRule
	GroupID string `cfn:"GroupId,required"`
}

type egressProperties struct {
	egressRule
	GroupID string `cfn:"GroupId,required"`
}

// separateRule is either of them.
type separateRule struct {
	rule
	GroupID string
}

func securityGroupIngress() kit.Type[*ec2.Client, ingressProperties] {
	declaration := groupRule[ingressProperties](inbound)
	declaration.ByDesign = map[string]string{"GroupName": byNameReason, "SourceSecurityGroupName": byNameReason}
	return declaration
}

func securityGroupEgress() kit.Type[*ec2.Client, egressProperties] {
	declaration := groupRule[egressProperties](outbound)
	// As in CloudFormation, a group's first egress rule ends the default of allowing everything.
	declaration.Settings = []kit.Setting[*ec2.Client, egressProperties]{{Put: func(c *kit.Call[*ec2.Client, egressProperties]) error {
		set := ruleSet{c.Operation, c.Client, c.Props.GroupID, outbound}
		found, err := set.list()
		if err != nil {
			return err
		}
		if len(found) == 0 {
			return kit.Errorf(providers.Transient, "EC2 does not show the group's rules yet")
		}
		return set.revoke(idsWhere(found, func(live liveRule) bool { return live.isDefault() && live.id != c.ID })...)
	}}}
	return declaration
}

// groupRule declares a rule that is a resource of its own. It carries the ownership tag, by which its group knows
// it for no drift even from another stack.
func groupRule[P any](d direction) kit.Type[*ec2.Client, P] {
	type call = kit.Call[*ec2.Client, P]
	open := func(c *call) (ruleSet, rule) {
		declared := kit.To[separateRule](c.Props)
		return ruleSet{c.Operation, c.Client, declared.GroupID, d}, declared.rule
	}
	return kit.Type[*ec2.Client, P]{
		// EC2 refuses a duplicate. Adopts lets a rule whose logical id changed stay in force.
		Facts:    kit.Facts{Creation: kit.Adopts, Eventual: true, Taken: "the security group already has that rule"},
		Validate: func(p *P) error { return kit.To[rule](p).validate() },
		Describe: func(c *call) { c.Attr("Id", c.ID) },
		Find:     func(c *call) (string, error) { return findRule(open(c)) },
		Create:   func(c *call) error { return createRule(open(c)) },
		Read: func(c *call) (*P, error) {
			live, err := readRule(open(c))
			return kit.To[*P](live), err
		},
		Update: func(c *call) error {
			set, declared := open(c)
			return set.redescribe(declared)
		},
		Delete: func(c *call) error {
			set, _ := open(c)
			return set.revokeBatch(c.ID)
		},
	}
}

func findRule(set ruleSet, declared rule) (string, error) {
	found, err := set.list()
	live, err := oneWhere(found, err, func(live liveRule) bool { return live.key() == declared.key() && !live.isDefault() })
	return live.id, err
}

func createRule(set ruleSet, declared rule) error {
	if set.direction == outbound && declared.allowsAll() {
		// The default rule would make this one a duplicate. Under a new id, no sibling takes it for the default.
		found, err := set.list()
		if err != nil {
			return err
		}
		if err := set.revoke(idsWhere(found, func(live liveRule) bool { return live.isDefault() && live.key() == declared.key() })...); err != nil {
			return err
		}
	}
	made, err := set.authorize([]rule{declared}, tagsAtCreate(set.Operation, types.ResourceTypeSecurityGroupRule))
	if len(made) > 0 {
		set.Created(aws.ToString(made[0].SecurityGroupRuleId))
	}
	return err
}

func readRule(set ruleSet, declared rule) (separateRule, error) {
	if !strings.HasPrefix(set.ID, "sgr-") { // CloudFormation gave older rules an opaque id.
		id, err := findRule(set, declared)
		if err != nil {
			return separateRule{}, err
		}
		set.ID = id
	}
	live, err := one(set.describe(&ec2.DescribeSecurityGroupRulesInput{SecurityGroupRuleIds: []string{set.ID}}))
	return separateRule{live.as(declared), live.group}, err
}
