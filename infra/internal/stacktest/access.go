package stacktest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The access table is of an installation with the default settings, in this account and in us-east-1.
const (
	Account = "111122223333"
	Bucket  = "updraft-" + Account + "-us-east-1"
)

// AccessTable is what Stack.Access gives for the synthesized template. It spares other packages' tests CDK and
// Node, and a test of the stack keeps it current.
//
//go:embed access.tsv
var AccessTable string

// A bucket's lifecycle rules are written as grants of these actions.
const (
	ExpireCurrent = "lifecycle:ExpireCurrent"
	ExpireOld     = "lifecycle:ExpireOld"
)

// Access lists the grants of every role, managed policy and bucket policy, and what the buckets expire. A line has
// the logical id, the effect, the action, the resource and the conditions.
func (s Stack) Access() string {
	var table strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s)) {
		var policy Policy
		switch r := s[id]; r.Type {
		case "AWS::IAM::Role", "AWS::IAM::ManagedPolicy", "AWS::S3::BucketPolicy":
			policy = r.Policy()
		case "AWS::S3::Bucket":
			policy = r.expiry()
		}
		for _, g := range policy {
			effect := "Allow"
			if g.Deny {
				effect = "Deny"
			}
			conditions, _ := json.Marshal(g.Conditions) // they were read from JSON
			fmt.Fprintf(&table, "%s\t%s\t%s\t%s\t%s\n", id, effect, g.Action, g.Resource, conditions)
		}
	}
	return table.String()
}

func (r Resource) expiry() (rules Policy) {
	for _, item := range r.Get("LifecycleConfiguration.Rules").([]any) {
		rule := Resource{Properties: item.(map[string]any)}
		prefix, _ := rule.Get("Prefix").(string)
		objects := fmt.Sprintf("arn:aws:s3:::%s/%s*", r.Get("BucketName"), prefix)
		if rule.Get("ExpirationInDays") != nil {
			rules = append(rules, Grant{Action: ExpireCurrent, Resource: objects})
		}
		if rule.Get("NoncurrentVersionExpiration") != nil {
			rules = append(rules, Grant{Action: ExpireOld, Resource: objects})
		}
	}
	return rules
}

// Policies reads AccessTable, by logical id.
func Policies() map[string]Policy {
	policies := map[string]Policy{}
	for line := range strings.Lines(AccessTable) {
		fields := strings.Split(line, "\t")
		g := Grant{Deny: fields[1] == "Deny", Action: fields[2], Resource: fields[3]}
		if err := json.Unmarshal([]byte(fields[4]), &g.Conditions); err != nil {
			panic("access.tsv is damaged: " + err.Error())
		}
		policies[fields[0]] = append(policies[fields[0]], g)
	}
	return policies
}
