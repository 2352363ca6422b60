package main

import "github.com/spf13/cobra"

func (a *app) researchCommand() *cobra.Command { return &cobra.Command{Use: "research", Hidden: true} }
