"""drymodel"""
