apiVersion: v2
name: gateway
description: A TCP proxy that listens on one port for each tenant
version: 1.0.0
