package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"updraft/engine/state"
	"updraft/events"
	"updraft/infra/internal/behaviour"
	"updraft/infra/sandbox"
)

// work is the fewest calls with which anyone can create and delete a type, as the scenarios use it.
type work struct {
	service, create, delete string
	// parent is the type of what its calls change. AWS takes one change to that at a time.
	parent string
	// uses is the type, among all that it needs, which must have spread through AWS before its create.
	uses string
}

const (
	roleType    = "AWS::IAM::Role"
	policyType  = "AWS::IAM::Policy"
	restAPIType = "AWS::ApiGateway::RestApi"
	httpAPIType = "AWS::ApiGatewayV2::Api"
)

func leastWork() map[string]work {
	plain := func(service, noun string) work {
		return work{service: service, create: "Create" + noun, delete: "Delete" + noun}
	}
	under := func(parent, noun string) work {
		return work{"apigateway", "Create" + noun, "Delete" + noun, parent, ""}
	}
	return map[string]work{
		"AWS::SSM::Parameter":                   {service: "ssm", create: "PutParameter", delete: "DeleteParameter"},
		"AWS::S3::Bucket":                       plain("s3", "Bucket"),
		"AWS::DynamoDB::Table":                  plain("dynamodb", "Table"),
		"AWS::SQS::Queue":                       plain("sqs", "Queue"),
		"AWS::SNS::Topic":                       plain("sns", "Topic"),
		"AWS::SNS::Subscription":                {service: "sns", create: "Subscribe", delete: "Unsubscribe"},
		"AWS::Logs::LogGroup":                   {service: "logs", create: "CreateLogGroup PutRetentionPolicy", delete: "DeleteLogGroup"},
		"AWS::Events::Rule":                     {service: "events", create: "PutRule PutTargets", delete: "RemoveTargets DeleteRule"},
		roleType:                                plain("iam", "Role"),
		policyType:                              {service: "iam", create: "PutRolePolicy", delete: "DeleteRolePolicy"},
		"AWS::Lambda::Function":                 {service: "lambda", create: "CreateFunction", delete: "DeleteFunction", uses: roleType},
		"AWS::Lambda::Permission":               {service: "lambda", create: "AddPermission", delete: "RemovePermission"},
		"AWS::Lambda::EventSourceMapping":       {service: "lambda", create: "CreateEventSourceMapping", delete: "DeleteEventSourceMapping", uses: policyType},
		"Custom::Seed":                          {service: "lambda", create: "Invoke", delete: "Invoke", uses: policyType},
		restAPIType:                             {service: "apigateway", create: "CreateEdgeRestApi", delete: "DeleteRestApi"},
		"AWS::ApiGateway::Resource":             under(restAPIType, "Resource"),
		"AWS::ApiGateway::Method":               {service: "apigateway", create: "PutMethod PutIntegration", delete: "DeleteMethod", parent: restAPIType},
		"AWS::ApiGateway::Deployment":           under(restAPIType, "Deployment"),
		"AWS::ApiGateway::Stage":                under(restAPIType, "Stage"),
		httpAPIType:                             plain("apigateway", "Api"),
		"AWS::ApiGatewayV2::Integration":        under(httpAPIType, "Integration"),
		"AWS::ApiGatewayV2::Route":              under(httpAPIType, "Route"),
		"AWS::ApiGatewayV2::Stage":              under(httpAPIType, "Stage"),
		"AWS::EC2::VPC":                         plain("ec2", "Vpc"),
		"AWS::EC2::InternetGateway":             plain("ec2", "InternetGateway"),
		"AWS::EC2::VPCGatewayAttachment":        {service: "ec2", create: "AttachInternetGateway", delete: "DetachInternetGateway"},
		"AWS::EC2::Subnet":                      plain("ec2", "Subnet"),
		"AWS::EC2::RouteTable":                  plain("ec2", "RouteTable"),
		"AWS::EC2::SubnetRouteTableAssociation": {service: "ec2", create: "AssociateRouteTable", delete: "DisassociateRouteTable"},
		"AWS::EC2::Route":                       plain("ec2", "Route"),
		"AWS::EC2::EIP":                         {service: "ec2", create: "AllocateAddress", delete: "ReleaseAddress"},
		"AWS::EC2::NatGateway":                  plain("ec2", "NatGateway"),
		"AWS::EC2::SecurityGroup":               plain("ec2", "SecurityGroup"),
	}
}

// limit is the least time in which any deployer could make a run's changes.
type limit struct {
	time time.Duration
	// cause is "path", or the name of the rate or the parent that takes longer.
	cause string
	// hops counts the resources on the critical path.
	hops int
}

// change is one resource's part in a run.
type change struct {
	work
	typeName string
	calls    []string
	// takes is the time of its calls, and of what AWS does after them.
	takes time.Duration
	needs []string
}

// physics is what a limit follows from.
type physics struct {
	latency sandbox.Latency
	account behaviour.Account
}

// changes gives a report's changes by address. records are the stack's, as its create left them.
func (p physics) changes(report *events.Report, records map[string]*state.Record) (map[string]change, error) {
	changes, table := map[string]change{}, leastWork()
	for _, row := range report.Resources {
		if row.Action == events.ActionNone {
			continue
		}
		c := change{work: table[row.Type], typeName: row.Type, needs: records[row.LogicalID].Needs}
		if row.ProvisionedBy == events.CloudControl {
			c.work = work{service: "cloudcontrolapi", create: "CreateResource GetResourceRequestStatus", delete: "DeleteResource GetResourceRequestStatus"}
			c.takes = p.account.HandlerTime(row.Type, row.Action == events.ActionCreate)
		} else if c.service == "" {
			return nil, fmt.Errorf("the calls that %s needs are not known: add them to leastWork", row.Type)
		}
		switch c.calls = strings.Fields(c.create); row.Action {
		case events.ActionDelete:
			c.calls, c.uses = strings.Fields(c.delete), ""
		case events.ActionUpdate:
			c.calls, c.uses = c.calls[:1], ""
		}
		for _, call := range c.calls {
			c.takes += p.latency.Call(c.service, call)
			for _, effect := range []behaviour.Effect{behaviour.Busy, behaviour.Lingers} {
				// A wait counts only if AWS shows when it is over.
				if f, _ := p.account.First(effect, c.service, call); f.Unready != "" {
					c.takes += f.Time
				}
			}
		}
		changes[row.LogicalID] = c
	}
	return changes, nil
}

// limit is the longer of the critical path and the fullest rate, for some stacks at once that make the same changes.
func (p physics) limit(changes map[string]change, stacks int) limit {
	l := p.criticalPath(changes)
	full, drawn := map[string]time.Duration{}, map[string]int{}
	for _, c := range changes {
		for _, call := range c.calls {
			for _, f := range p.account.All(behaviour.Throttles, c.service, call) {
				bucket := f.Bucket(call)
				drawn[bucket] += stacks
				full[bucket] = time.Duration(float64(drawn[bucket]-f.Burst) / f.Rate * float64(time.Second))
			}
			if _, conflicts := p.account.First(behaviour.Conflicts, c.service, call); conflicts {
				for _, parent := range ancestors(changes, c, c.parent) {
					full["turns on "+parent] += p.latency.Call(c.service, call)
				}
			}
		}
	}
	for _, bucket := range slices.Sorted(maps.Keys(full)) {
		if full[bucket] > l.time {
			l.time, l.cause = full[bucket], bucket
		}
	}
	return l
}

// criticalPath is the longest chain of changes. A destroy walks the same chains backwards.
func (p physics) criticalPath(changes map[string]change) limit {
	late, _ := p.account.First(behaviour.LateRole, "lambda", "CreateFunction")
	finish := map[string]limit{}
	var longestTo func(addresses []string) limit
	longestTo = func(addresses []string) (longest limit) {
		for _, address := range addresses {
			c, changed := changes[address]
			if _, known := finish[address]; changed && !known {
				l := longestTo(c.needs)
				for _, used := range ancestors(changes, c, c.uses) {
					l.time = max(l.time, finish[used].time+late.Time)
				}
				finish[address] = limit{time: l.time + c.takes, cause: "path", hops: l.hops + 1}
			}
			if l := finish[address]; l.time > longest.time || l.time == longest.time && l.hops > longest.hops {
				longest = l
			}
		}
		return longest
	}
	return longestTo(slices.Sorted(maps.Keys(changes)))
}

// ancestors lists the changes of a type that c needs, however indirectly.
func ancestors(changes map[string]change, c change, typeName string) (found []string) {
	seen := map[string]bool{}
	for next := slices.Clone(c.needs); typeName != "" && len(next) > 0; next = next[1:] {
		if address := next[0]; !seen[address] {
			seen[address], next = true, append(next, changes[address].needs...)
			if changes[address].typeName == typeName {
				found = append(found, address)
			}
		}
	}
	return found
}
