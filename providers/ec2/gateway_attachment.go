package ec2

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type attachmentProperties struct {
	VpcID             string `cfn:"VpcId,required"`
	InternetGatewayID string `cfn:"InternetGatewayId,required"`
}

type attachmentCall = kit.Call[*ec2.Client, attachmentProperties]

func gatewayAttachment() kit.Type[*ec2.Client, attachmentProperties] {
	return kit.Type[*ec2.Client, attachmentProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses, Eventual: true,
			Taken:    "the VPC or the internet gateway already has an attachment",
			Errors:   map[string]providers.Class{"Resource.AlreadyAssociated": providers.AlreadyExists},
			ByDesign: map[string]string{"VpnGatewayId": "Attaching a VPN gateway takes minutes on either route."},
		},
		ID:       func(c *attachmentCall) string { return kit.JoinID("IGW", c.Props.VpcID) },
		Describe: func(c *attachmentCall) { c.Attr("AttachmentType", c.Part(0)) },
		Create:   attach,
		Read:     readAttachment,
		Update: func(c *attachmentCall) error {
			if err := detachAllBut(c, c.Props.InternetGatewayID); err != nil && !kit.IsNotFound(err) {
				return err
			}
			err := attach(c)
			if err != nil {
				if live, _ := readAttachment(c); live != nil && *live == *c.Props {
					return nil // An earlier call attached it.
				}
			}
			return err
		},
		Delete: func(c *attachmentCall) error { return detachAllBut(c, "") },
	}
}

func attach(c *attachmentCall) error {
	return kit.Err(c.Client.AttachInternetGateway(c.Ctx, kit.To[*ec2.AttachInternetGatewayInput](c.Props)))
}

// detachAllBut detaches the gateways that the record names, and never one that someone else attached. It fails with
// a not-found error if none was attached.
func detachAllBut(c *attachmentCall, kept string) error {
	outcome := kit.NotFound()
	for _, prior := range c.Priors {
		if prior.InternetGatewayID == kept {
			continue
		}
		_, err := c.Client.DetachInternetGateway(c.Ctx, kit.To[*ec2.DetachInternetGatewayInput](prior))
		if err == nil {
			outcome = nil
		} else if !kit.IsNotFound(err) && kit.Code(err) != "Gateway.NotAttached" {
			return kit.Patiently(err, "DependencyViolation")
		}
	}
	return outcome
}

func readAttachment(c *attachmentCall) (*attachmentProperties, error) {
	if c.Part(1) == "" { // CloudFormation gave older attachments an opaque id.
		c.ID = kit.JoinID("IGW", c.Props.VpcID)
	}
	live, err := describeGateway(c, &ec2.DescribeInternetGatewaysInput{Filters: []types.Filter{filter("attachment.vpc-id", c.Part(1))}})
	if err != nil {
		return nil, err
	}
	return &attachmentProperties{c.Part(1), aws.ToString(live.InternetGatewayId)}, nil
}
