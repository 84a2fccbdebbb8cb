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
		Find: func(c *call) (string, error) {
			live, err := findRule(open(c))
			if c.Request.Op == providers.Create && live.owner != c.Owner && !c.Held(live.id) {
				return "", err // The create will find it a duplicate.
			}
			return live.id, err
		},
		Create: func(c *call) error { return createRule(open(c)) },
		Read: func(c *call) (*P, error) {
			live, err := readRule(open(c))
			return kit.To[*P](live), err
		},
		Update: func(c *call) error {
			set, declared := open(c)
			if isDuplicate(c.ID) {
				c.Warn("The rule %q is declared elsewhere too, and keeps the description that it has from there.", declared.key())
				return nil
			}
			return set.redescribe(declared)
		},
		Delete: func(c *call) error {
			if isDuplicate(c.ID) {
				return nil
			}
			set, _ := open(c)
			return set.revokeBatch(c.ID)
		},
	}
}

// duplicatePrefix starts the id of a resource whose rule the group already had. It stands for nothing in EC2.
const duplicatePrefix = "duplicate-"

func isDuplicate(id string) bool { return strings.HasPrefix(id, duplicatePrefix) }

func findRule(set ruleSet, declared rule) (liveRule, error) {
	found, err := set.list()
	return oneWhere(found, err, func(live liveRule) bool { return live.key() == declared.key() && !live.isDefault() })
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
	if kit.Code(err) == duplicateRule {
		return acceptDuplicate(set, declared)
	}
	return err
}

// acceptDuplicate succeeds, as CloudFormation does, without taking the rule from whoever made it.
func acceptDuplicate(set ruleSet, declared rule) error {
	live, err := findRule(set, declared)
	switch {
	case kit.IsNotFound(err):
		return kit.Errorf(providers.Transient, "EC2 calls the rule a duplicate, and does not show the other yet")
	case err != nil:
		return err
	case live.owner == set.Owner:
		set.Created(live.id)
	default:
		set.Warn("The security group %s already has the rule %q, as %s. This resource relies on it: deleting this one leaves it, and the traffic stops if that one is deleted.",
			set.group, declared.key(), live.id)
		set.Created(duplicatePrefix + set.Owner)
	}
	return nil
}

func readRule(set ruleSet, declared rule) (separateRule, error) {
	if !strings.HasPrefix(set.ID, "sgr-") { // CloudFormation gave older rules an opaque id.
		live, err := findRule(set, declared)
		if err != nil || isDuplicate(set.ID) {
			return separateRule{declared, live.group}, err
		}
		set.ID = live.id
	}
	live, err := one(set.describe(&ec2.DescribeSecurityGroupRulesInput{SecurityGroupRuleIds: []string{set.ID}}))
	return separateRule{live.as(declared), live.group}, err
}
