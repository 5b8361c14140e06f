package main

import "github.com/urfave/cli/v2"

func migrateCommand() *cli.Command { return &cli.Command{Name: "migrate", Hidden: true} }
